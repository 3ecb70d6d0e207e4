/* Writes the pattern of guards and poison, and finds where it has changed. */
#ifndef MILLPOND_CHECK_PAINT_H
#define MILLPOND_CHECK_PAINT_H

#include "driver/driver.h"

#include <stdbool.h>

/* Device memory is reached through the stream, whose context is current. */
struct mp_surface {
    uint64_t start;
    uint64_t end;
    bool is_host;
    CUstream stream;
};

/* The start is a multiple of 4. On a device the painting is only queued. */
CUresult mp_paint(struct mp_surface surface);

/* The bytes that differ from the pattern, and the addresses of the first and the last. */
struct mp_damage {
    uint64_t bytes;
    uint64_t first;
    uint64_t last;
};

/* Waits for the stream. What cannot be read counts as whole. */
struct mp_damage mp_find_damage(struct mp_surface surface);

#endif
