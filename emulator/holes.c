#include "holes.h"

#include <stdlib.h>

static struct range *copy_hole(const struct range *hole, uint64_t at)
{
    (void)at;
    return new_copy(hole, sizeof *hole);
}

static void destroy_hole(struct range *hole)
{
    free(hole);
}

static const struct range_type hole_type = {copy_hole, destroy_hole};

bool holes_take_at(struct ranges *holes, uint64_t start, uint64_t bytes)
{
    const struct range *hole = ranges_at(holes, start);
    if (!hole || hole->end - start < bytes)
        return false;
    ranges_erase(holes, &hole_type, start, start + bytes);
    return true;
}

uint64_t holes_take(struct ranges *holes, uint64_t bytes, uint64_t alignment)
{
    const struct range *hole = ranges_first(holes, 0, UINT64_MAX);
    for (; hole; hole = ranges_first(holes, hole->end, UINT64_MAX)) {
        uint64_t start = round_up(hole->start, alignment);
        if (start < hole->end && holes_take_at(holes, start, bytes))
            return start;
    }
    return 0;
}

void holes_give(struct ranges *holes, uint64_t start, uint64_t bytes)
{
    const struct range *before = ranges_at(holes, start - 1);
    const struct range *after = ranges_at(holes, start + bytes);
    struct range *hole = new_zeroed(sizeof *hole);
    hole->start = before ? before->start : start;
    hole->end = after ? after->end : start + bytes;
    ranges_erase(holes, &hole_type, hole->start, hole->end);
    ranges_insert(holes, hole);
}
