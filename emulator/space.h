/*
 * The address space. Device addresses are plain numbers with no host mapping behind them; pinned
 * and managed memory is real, and has the same address on both sides.
 */
#ifndef MILLPOND_EMULATOR_SPACE_H
#define MILLPOND_EMULATOR_SPACE_H

#include "device.h"
#include "history.h"

/* Physical memory. Every region that shows it starts at its offset 0. */
struct backing {
    /* The bytes of pinned or managed memory, or NULL and the contents of device memory. */
    unsigned char *host;
    struct ranges contents;
    struct history history;
};

enum region_kind {
    REGION_PLAIN,
    REGION_MANAGED,
    /* Pinned memory of the driver's own, and of the program's. */
    REGION_PINNED,
    REGION_REGISTERED,
    REGION_MAPPING
};

/* The bits of CUmemAccess_flags. */
enum {
    MAY_READ = 1,
    MAY_WRITE = 2
};

/* Addresses that work can use: one allocation or one mapping. */
struct region {
    struct range range;
    enum region_kind kind;
    struct backing *backing;
    uint64_t buffer_id;
    CUdevice device;
    /* The context that it dies with, if any. */
    struct context *context;
    /* For a mapping, each device's rights. */
    unsigned rights[DEVICE_LIMIT];
    /* For pinned memory, the flags that it was allocated with. */
    unsigned host_flags;
    /* Freed, and in the space only until the work before the free has run. */
    bool is_freed;
    /* The work that uses these addresses, as opposed to other addresses of the same backing. */
    struct clock users;
};

static inline bool region_is_pinned(const struct region *region)
{
    return region && (region->kind == REGION_PINNED || region->kind == REGION_REGISTERED);
}

/* Whether this is, or could be, an address of device memory. */
bool space_is_for_devices(uint64_t address);

/* Returns the start of unused device addresses, `hint` if it can, or 0 if none are left. */
uint64_t space_take(uint64_t bytes, uint64_t alignment, uint64_t hint);
void space_give(uint64_t start, uint64_t bytes);

void space_insert(struct region *region);
void space_remove(struct region *region);

/* The lowest region that overlaps [start, end), or NULL. */
struct region *space_first(uint64_t start, uint64_t end);

/* The region that holds `address` and is not freed, or NULL. */
struct region *space_find(uint64_t address);

/* Reports a violation unless all work on the region precedes `clock`, or is known to be done. */
void region_check_unused(const struct region *region, const struct clock *clock);

void backing_clear(struct backing *backing);

#endif
