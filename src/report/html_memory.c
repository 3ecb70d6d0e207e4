/* A process's devices in the page, with the peak and the timeline of each. */
#include "os/size.h"
#include "report/html_data.h"

static bool is_used(const struct mp_process_report *report, int device)
{
    return report->recording.memory[device].timeline.count > 0 || report->main_device == device;
}

/* What the process itself holds. A sum of doubles cannot overflow. */
static double height(const struct mp_balance *balance)
{
    double sum = 0;
    for (size_t row = 0; row < MP_ROW_OTHERS; row++)
        sum += (double)balance->rows[row];
    return sum;
}

/* Each point is the highest of `stride` neighbours, so no peak is lost. */
static void add_timeline(struct mp_html *html, json_t *table, size_t device,
                         const struct mp_device_memory *memory, size_t stride)
{
    const struct mp_balance *points = memory->timeline.items;
    for (size_t first = 0; first < memory->timeline.count; first += stride) {
        const struct mp_balance *highest = &points[first];
        for (size_t i = first + 1; i < mp_min(first + stride, memory->timeline.count); i++) {
            if (height(&points[i]) > height(highest))
                highest = &points[i];
        }
        MP_HTML_CELLS(html, table, device, highest->time);
        mp_html_rows(html, table, highest);
    }
}

void mp_html_add_memory(const struct mp_html_process *process)
{
    struct mp_html *html = process->html;
    const struct mp_recording *recording = &process->report->recording;
    size_t count = 0;
    for (int i = 0; i < MP_MOST_DEVICES; i++)
        count += is_used(process->report, i);
    count = mp_max(count, 1);
    size_t limit = 1 + process->limits.points / count;

    json_t *points = mp_html_table(html, process->detail, "points", "device time rows*");
    json_t *devices =
        mp_html_table(html, process->detail, "devices",
                      "device $deviceName totalBytes isMeasured knowsOthers stride peakTime rows*");
    for (size_t i = 0; i < MP_MOST_DEVICES; i++) {
        if (!is_used(process->report, (int)i))
            continue;
        const struct mp_recorded_device *device = &recording->devices[i];
        const struct mp_device_memory *memory = &recording->memory[i];
        size_t stride = mp_max(1, (memory->timeline.count + limit - 1) / limit);
        MP_HTML_CELLS(html, devices, i, mp_html_name(html, device->is_present ? device->name : ""),
                      device->total_bytes, memory->is_measured, memory->knows_others, stride,
                      memory->peak.time);
        mp_html_rows(html, devices, &memory->peak);
        add_timeline(html, points, i, memory, stride);
    }
    mp_html_add_map(process, count);
}
