/*
 * A closed lane is reused once the host knows that its work is done; ticks go on rising, so old
 * moments stay harmless. That alone leaves clocks unbounded in a program that never synchronises,
 * so beyond CLOSED_LANE_LIMIT the oldest finished lane is taken as known. Forgetting a lane can
 * hide a race with its work, and cannot invent one.
 */
#include "lanes.h"

enum {
    CLOSED_LANE_LIMIT = 1024
};

static struct lane **lanes;
static size_t lane_count;
static size_t lane_capacity;

/* Closed lanes, oldest first: those ready for reuse, and those that may not be. */
static struct list spare;
static struct list closed;

static struct lane *add_lane(void)
{
    struct lane *lane = new_zeroed(sizeof *lane);
    lane->number = (uint32_t)lane_count;
    lanes = make_room(lanes, &lane_capacity, lane_count + 1, sizeof(struct lane *));
    lanes[lane_count++] = lane;
    return lane;
}

struct lane *lane_open(uint64_t stream_id)
{
    struct link *link = list_take(&spare);
    struct lane *lane = link ? CONTAINER(link, struct lane, link) : add_lane();
    lane->stream_id = stream_id;
    return lane;
}

static void forget_oldest(void)
{
    struct lane *lane = CONTAINER(list_take(&closed), struct lane, link);
    if (lane->done < lane->queued) {
        list_append(&closed, &lane->link);
        return;
    }
    lane->known = lane->done;
    list_append(&spare, &lane->link);
}

void lane_close(struct lane *lane)
{
    list_append(lane->known == lane->queued ? &spare : &closed, &lane->link);
    /* Two for one, so that a backlog of busy lanes drains once they finish. */
    for (int i = 0; i < 2 && closed.count > CLOSED_LANE_LIMIT; i++)
        forget_oldest();
}

uint64_t moment_stream_id(struct moment moment)
{
    return lanes[moment.lane]->stream_id;
}

static bool is_known(struct moment moment)
{
    return moment.tick <= lanes[moment.lane]->known;
}

bool moment_precedes(struct moment moment, const struct clock *clock)
{
    return is_known(moment) || moment.tick <= clock_tick(clock, moment.lane);
}

const struct moment *order_first_unordered(const struct clock *earlier, const struct clock *clock)
{
    for (size_t i = 0; i < earlier->count; i++) {
        if (!moment_precedes(earlier->moments[i], clock))
            return &earlier->moments[i];
    }
    return NULL;
}

bool order_is_done(const struct clock *clock)
{
    for (size_t i = 0; i < clock->count; i++) {
        if (clock->moments[i].tick > lanes[clock->moments[i].lane]->done)
            return false;
    }
    return true;
}

void order_learn(const struct clock *clock)
{
    for (size_t i = 0; i < clock->count; i++) {
        struct lane *lane = lanes[clock->moments[i].lane];
        lane->known = greater(lane->known, clock->moments[i].tick);
    }
}

void order_prune(struct clock *clock)
{
    size_t kept = 0;
    for (size_t i = 0; i < clock->count; i++) {
        if (!is_known(clock->moments[i]))
            clock->moments[kept++] = clock->moments[i];
    }
    clock->count = kept;
}

void order_after(struct clock *clock, const struct clock *earlier)
{
    clock_join(clock, earlier);
    order_prune(clock);
}
