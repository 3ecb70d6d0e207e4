/* Sparse vector clocks. A lane is a sequence of work, and a tick is a position in it, from 1. */
#ifndef MILLPOND_EMULATOR_CLOCK_H
#define MILLPOND_EMULATOR_CLOCK_H

#include "base.h"

struct moment {
    uint32_t lane;
    uint64_t tick;
};

/* Stands for all work up to each of its moments, which are sorted by lane. All zeros is empty. */
struct clock {
    struct moment *moments;
    size_t count;
    size_t capacity;
};

/* 0 for a lane that the clock does not name. */
uint64_t clock_tick(const struct clock *clock, uint32_t lane);

void clock_raise(struct clock *clock, struct moment moment);
void clock_join(struct clock *clock, const struct clock *other);
struct clock clock_copy(const struct clock *clock);

/* Frees the clock's memory and leaves it empty. */
void clock_clear(struct clock *clock);

#endif
