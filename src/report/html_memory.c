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

static void add_point(struct mp_html *html, json_t *table, size_t device,
                      const struct mp_balance *point)
{
    MP_HTML_CELLS(html, table, device, point->time);
    mp_html_rows(html, table, point);
}

/* Each stretch of time keeps its highest point, and its last, which holds until the next. */
static void add_timeline(struct mp_html *html, json_t *table, size_t device,
                         const struct mp_device_memory *memory, uint64_t stretch)
{
    const struct mp_balance *points = memory->timeline.items;
    size_t count = memory->timeline.count;
    for (size_t i = 0, highest = 0; i < count; i++) {
        if (height(&points[i]) > height(&points[highest]))
            highest = i;
        if (i + 1 < count && points[i + 1].time / stretch == points[i].time / stretch)
            continue;
        if (highest != i)
            add_point(html, table, device, &points[highest]);
        add_point(html, table, device, &points[i]);
        highest = i + 1;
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
    size_t limit = 2 + process->limits.points / count;

    json_t *points = mp_html_table(html, process->detail, "points", "device time rows*");
    json_t *devices = mp_html_table(
        html, process->detail, "devices",
        "device $deviceName totalBytes isMeasured knowsOthers stretch peakTime rows*");
    for (size_t i = 0; i < MP_MOST_DEVICES; i++) {
        if (!is_used(process->report, (int)i))
            continue;
        const struct mp_recorded_device *device = &recording->devices[i];
        const struct mp_device_memory *memory = &recording->memory[i];
        uint64_t stretch =
            memory->timeline.count <= limit ? 1 : 1 + recording->duration / (limit / 2);
        MP_HTML_CELLS(html, devices, i, mp_html_name(html, device->is_present ? device->name : ""),
                      device->total_bytes, memory->is_measured, memory->knows_others, stretch,
                      memory->peak.time);
        mp_html_rows(html, devices, &memory->peak);
        add_timeline(html, points, i, memory, stretch);
    }
    mp_html_add_map(process, count);
}
