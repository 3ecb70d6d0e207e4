/* What a process's blocks and pools take from one device: the first four rows of its balance. */
#ifndef MILLPOND_REPORT_MEMORY_HOLDINGS_H
#define MILLPOND_REPORT_MEMORY_HOLDINGS_H

#include "os/size.h"
#include "report/recording.h"
#include "trace/map.h"

/* A live block, of the program's or of the cache's. `size` is at least `bytes`. */
struct mp_holding {
    uint64_t address;
    uint64_t bytes;
    uint64_t size;
    uint8_t device;
    uint8_t kind;
    uint8_t flags;
};

/* The distinct granules that some blocks touch. */
struct mp_granules {
    /* How many blocks start or end in each. One that lies inside a block needs no entry. */
    struct mp_map ends;
    uint64_t count;
};

/* Blocks that are served from memory which is kept for reuse. */
struct mp_served {
    uint64_t requested;
    uint64_t rounded;
};

/* A device's pools of one kind. */
struct mp_pools {
    struct mp_served blocks;
    uint64_t held;
    uint64_t pending;
    struct mp_map held_by_pool;
    struct mp_map pending_by_pool;
};

/* Zeroed, it holds nothing. */
struct mp_holdings {
    /* Of plain, pitched and backing blocks together, since the driver packs them together. */
    struct mp_granules granules;
    struct mp_granules backing;
    uint64_t plain_requested;
    struct mp_served cached;
    /* Arrays and virtual memory. */
    struct mp_served whole;
    struct mp_pools millpond;
    struct mp_pools driver;
};

/* `change` is 1 for a block that starts and -1 for one that ends. False without host memory. */
bool mp_holdings_count(struct mp_holdings *holdings, const struct mp_holding *block, int change);

/* A hint that a block at this address is about to start or end. */
void mp_holdings_expect(const struct mp_holdings *holdings, uint64_t address);

/* Ignores a pool of host memory. False without host memory. */
bool mp_holdings_set_pool(struct mp_holdings *holdings, const struct mp_pool_record *record);

/* A balance with requested, rounding, pending and idle, none of them negative. */
struct mp_balance mp_holdings_balance(const struct mp_holdings *holdings);

void mp_holdings_release(struct mp_holdings *holdings);

#endif
