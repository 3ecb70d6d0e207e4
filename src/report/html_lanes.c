/* The threads and streams of the listed stalls get lanes of their own first; then the busiest. */
#include "report/html_lanes.h"

#include <stdlib.h>

static void add_thread(struct mp_lanes *lanes, uint32_t thread)
{
    if (lanes->thread_count < MP_THREAD_LANES &&
        mp_lane_of_thread(lanes, thread) == lanes->thread_count)
        lanes->threads[lanes->thread_count++] = thread;
}

static void choose_threads(const struct mp_html_process *process, struct mp_lanes *lanes)
{
    const struct mp_recording *recording = &process->report->recording;
    for (size_t i = 0; i < process->stall_count; i++)
        add_thread(lanes, process->report->stalls.items[i].thread);
    for (size_t i = 0; i < recording->calls.count && lanes->thread_count < MP_THREAD_LANES; i++)
        add_thread(lanes, recording->calls.items[i].thread);
}

/* A stream's claim to a lane is 0 if it ran nothing. */
static void weigh_streams(const struct mp_html_process *process, uint64_t *claims)
{
    const struct mp_recording *recording = &process->report->recording;
    for (size_t i = 0; i < recording->work.count; i++) {
        const struct mp_recorded_work *work = &recording->work.items[i];
        claims[work->stream] = (claims[work->stream] + work->end - work->start) | 1;
    }
    for (size_t i = process->stall_count; i-- > 0;) {
        const struct mp_stall *stall = &process->report->stalls.items[i];
        const uint32_t streams[] = {stall->kernel.stream, stall->blocker.stream};
        for (size_t j = 0; j < 2; j++) {
            if (streams[j] < recording->streams.count && claims[streams[j]] > 0)
                claims[streams[j]] = UINT64_MAX - i;
        }
    }
}

/* Marks the chosen streams with 1, and returns how many others ran something. */
static size_t choose_streams(uint64_t *claims, uint8_t *marks, size_t count)
{
    for (size_t lane = 0; lane < MP_STREAM_LANES; lane++) {
        size_t best = 0;
        for (size_t i = 1; i < count; i++)
            best = claims[i] > claims[best] ? i : best;
        marks[best] = claims[best] > 0;
        claims[best] = 0;
    }
    size_t others = 0;
    for (size_t i = 0; i < count; i++)
        others += claims[i] > 0;
    return others;
}

static void add_lane_list(const struct mp_html_process *process, struct mp_lanes *lanes,
                          size_t other_streams)
{
    struct mp_html *html = process->html;
    const struct mp_recording *recording = &process->report->recording;
    json_t *table = mp_html_table(html, process->detail, "lanes",
                                  "isStream isRest number device hasRecord kind isUrgent");
    for (size_t i = 0; i < lanes->thread_count; i++)
        MP_HTML_CELLS(html, table, false, false, lanes->threads[i], 0, false, 0, false);
    MP_HTML_CELLS(html, table, false, true, 0, 0, false, 0, false);
    lanes->count = lanes->thread_count + 1;

    for (size_t i = 0; i < recording->streams.count; i++) {
        const struct mp_recorded_stream *stream = &recording->streams.items[i];
        if (!lanes->of_stream[i])
            continue;
        lanes->of_stream[i] = (uint8_t)lanes->count++;
        MP_HTML_CELLS(html, table, true, false, stream->number, stream->device,
                      stream->context != 0, stream->kind, stream->priority < 0);
    }
    for (size_t i = 0; i < recording->streams.count; i++) {
        if (!lanes->of_stream[i])
            lanes->of_stream[i] = (uint8_t)lanes->count;
    }
    if (other_streams > 0) {
        MP_HTML_CELLS(html, table, true, true, other_streams, 0, false, 0, false);
        lanes->count++;
    }
}

void mp_html_add_lanes(const struct mp_html_process *process)
{
    size_t count = process->report->recording.streams.count;
    struct mp_lanes lanes = {.of_stream = calloc(count + 1, sizeof *lanes.of_stream)};
    uint64_t *claims = calloc(count + 1, sizeof *claims);
    if (lanes.of_stream && claims) {
        choose_threads(process, &lanes);
        weigh_streams(process, claims);
        add_lane_list(process, &lanes, choose_streams(claims, lanes.of_stream, count));
        mp_html_add_pieces(process, &lanes);
    } else {
        process->html->has_failed = true;
    }
    free(claims);
    free(lanes.of_stream);
}
