#include "space.h"

#include "contents.h"
#include "holes.h"
#include "lanes.h"
#include "report.h"

#include <inttypes.h>

/* 48 TiB where neither Linux nor a sanitizer puts a program's own memory. */
#define SPACE_START ((uint64_t)0x200000000000)
#define SPACE_END ((uint64_t)0x500000000000)

static struct ranges holes;
static bool is_laid_out;

static struct ranges regions;
static uint64_t last_buffer_id;

bool space_is_for_devices(uint64_t address)
{
    return address >= SPACE_START && address < SPACE_END;
}

uint64_t space_take(uint64_t bytes, uint64_t alignment, uint64_t hint)
{
    if (!is_laid_out)
        holes_give(&holes, SPACE_START, SPACE_END - SPACE_START);
    is_laid_out = true;
    if (hint % alignment == 0 && holes_take_at(&holes, hint, bytes))
        return hint;
    return holes_take(&holes, bytes, alignment);
}

void space_give(uint64_t start, uint64_t bytes)
{
    holes_give(&holes, start, bytes);
}

static enum live_kind counted_as(const struct region *region)
{
    if (region->kind == REGION_MAPPING)
        return LIVE_MAPPINGS;
    return region_is_pinned(region) ? LIVE_PINNED : LIVE_ALLOCATIONS;
}

void space_insert(struct region *region)
{
    region->buffer_id = ++last_buffer_id;
    ranges_insert(&regions, &region->range);
    live_add(counted_as(region), 1);
}

void space_remove(struct region *region)
{
    ranges_remove(&regions, &region->range);
    clock_clear(&region->users);
    live_add(counted_as(region), -1);
}

struct region *space_first(uint64_t start, uint64_t end)
{
    return (struct region *)ranges_first(&regions, start, end);
}

struct region *space_find(uint64_t address)
{
    struct region *region = space_first(address, address + 1);
    return region && !region->is_freed ? region : NULL;
}

void region_check_unused(const struct region *region, const struct clock *clock)
{
    const struct moment *user = order_first_unordered(&region->users, clock);
    if (user)
        violation("unordered work on stream %" PRIu64 " still uses the memory at %#" PRIx64,
                  moment_stream_id(*user), region->range.start);
}

void backing_clear(struct backing *backing)
{
    contents_clear(&backing->contents);
    history_clear(&backing->history);
}
