/*
 * Lanes: one for each stream, and one for each branch of an executable graph. A lane has three
 * ticks, queued >= done >= known. Work runs by what is done. Races are judged by what is known,
 * which rises only when a call or a destructor tells the host that work has finished. Merely to
 * have finished is not enough.
 */
#ifndef MILLPOND_EMULATOR_LANES_H
#define MILLPOND_EMULATOR_LANES_H

#include "clock.h"

struct lane {
    uint32_t number;
    /* For reports. */
    uint64_t stream_id;
    uint64_t queued;
    uint64_t done;
    uint64_t known;
    /* In the list of closed lanes. */
    struct link link;
    /* The queue's: unfinished tasks, and the lane's place among those that wait. */
    struct list tasks;
    struct link waiting;
};

struct lane *lane_open(uint64_t stream_id);

/* The lane's work goes on, and still counts for races. */
void lane_close(struct lane *lane);

uint64_t moment_stream_id(struct moment moment);

/* Whether work that is queued now, after `clock`, is ordered after `moment`. */
bool moment_precedes(struct moment moment, const struct clock *clock);

/* A moment of `earlier` that does not precede `clock`, or NULL. */
const struct moment *order_first_unordered(const struct clock *earlier, const struct clock *clock);

bool order_is_done(const struct clock *clock);

/* Tells the host that all of `clock` is done. */
void order_learn(const struct clock *clock);

/* Drops the moments that the host knows to be done, which order nothing any more. */
void order_prune(struct clock *clock);

/* Joins and prunes. */
void order_after(struct clock *clock, const struct clock *earlier);

#endif
