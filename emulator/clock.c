#include "clock.h"

#include <stdlib.h>
#include <string.h>

/* Where `lane` is, or belongs. */
static size_t position(const struct clock *clock, uint32_t lane)
{
    size_t low = 0;
    size_t high = clock->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (clock->moments[middle].lane < lane)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t clock_tick(const struct clock *clock, uint32_t lane)
{
    size_t at = position(clock, lane);
    return at < clock->count && clock->moments[at].lane == lane ? clock->moments[at].tick : 0;
}

void clock_raise(struct clock *clock, struct moment moment)
{
    size_t at = position(clock, moment.lane);
    if (at < clock->count && clock->moments[at].lane == moment.lane) {
        clock->moments[at].tick = greater(clock->moments[at].tick, moment.tick);
        return;
    }
    clock->moments = make_room(clock->moments, &clock->capacity, clock->count + 1, sizeof moment);
    memmove(clock->moments + at + 1, clock->moments + at, (clock->count - at) * sizeof moment);
    clock->moments[at] = moment;
    clock->count++;
}

void clock_join(struct clock *clock, const struct clock *other)
{
    for (size_t i = 0; i < other->count; i++)
        clock_raise(clock, other->moments[i]);
}

struct clock clock_copy(const struct clock *clock)
{
    struct moment *moments = new_copy(clock->moments, clock->count * sizeof *moments);
    return (struct clock){moments, clock->count, clock->count};
}

void clock_clear(struct clock *clock)
{
    free(clock->moments);
    *clock = (struct clock){0};
}
