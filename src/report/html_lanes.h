/*
 * The lanes of the page's chart of time: html_lanes.c chooses them, and html_pieces.c fills them.
 */
#ifndef MILLPOND_REPORT_HTML_LANES_H
#define MILLPOND_REPORT_HTML_LANES_H

#include "report/html_data.h"

#define MP_THREAD_LANES 4
#define MP_STREAM_LANES 12

/* In order: the threads, all other threads, the streams, all other streams. */
struct mp_lanes {
    uint32_t threads[MP_THREAD_LANES];
    size_t thread_count;
    /* The lane of each of the recording's streams. */
    uint8_t *of_stream;
    size_t count;
};

static inline size_t mp_lane_of_thread(const struct mp_lanes *lanes, uint32_t thread)
{
    size_t lane = 0;
    while (lane < lanes->thread_count && lanes->threads[lane] != thread)
        lane++;
    return lane;
}

void mp_html_add_pieces(const struct mp_html_process *process, const struct mp_lanes *lanes);

#endif
