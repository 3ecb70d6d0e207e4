/*
 * The physical memory of one context: pages, which are mapped at addresses that we reserve and
 * can be mapped again elsewhere, and slabs, which are plain driver allocations. This layer makes
 * the driver calls and knows what is where. It decides nothing, and the caller locks.
 */
#ifndef MILLPOND_PAGES_PAGES_H
#define MILLPOND_PAGES_PAGES_H

#include "driver/driver.h"
#include "heap/tree.h"
#include "os/list.h"

/* A page or a slab. */
struct mp_page {
    /* Where its memory is handed out. */
    struct mp_node node;
    uint64_t size;
    bool is_slab;
    /* Whether we still have `handle`, without which it cannot be mapped again. */
    bool can_move;
    CUmemGenericAllocationHandle handle;
    /* The caller's list of the page's earlier addresses that are still mapped. */
    struct mp_link aliases;
};

struct mp_pages {
    int device;
    /* Every page's size is a multiple of this. 0 where there is no virtual memory. */
    uint64_t granule;
    /* The device itself, then its peers. */
    CUmemAccessDesc *access;
    size_t access_count;
    struct mp_node *by_address;
    uint64_t driver_calls;
    /* What the driver would not take back after a failure. No more is made until it has. */
    struct mp_page *stray_page;
    struct {
        uint64_t address;
        uint64_t size;
    } stray_mapping;
};

/* Finds out what the device can do. Its context must be current. */
CUresult mp_pages_init(struct mp_pages *pages, int device);

/* Reserves *size bytes of addresses, or as many as the driver allows, but `least` at least. */
CUresult mp_pages_reserve(struct mp_pages *pages, uint64_t least, uint64_t *size,
                          uint64_t *address);
CUresult mp_pages_unreserve(struct mp_pages *pages, uint64_t address, uint64_t size);

/* Tries again to return the strays, if there are any. */
CUresult mp_pages_tidy(struct mp_pages *pages);

/* A new page is mapped nowhere and not yet placed. */
CUresult mp_page_create(struct mp_pages *pages, uint64_t size, struct mp_page **page);

/* Maps a page at a vacant address. It stays mapped where it was, too. */
CUresult mp_page_map(struct mp_pages *pages, const struct mp_page *page, uint64_t address,
                     bool for_peers);

/* Does not wait for the GPU: no work may still use these addresses. */
CUresult mp_pages_unmap(struct mp_pages *pages, uint64_t address, uint64_t size);

/* Enters a page or slab at `address`, and takes it out again. */
void mp_page_place(struct mp_pages *pages, struct mp_page *page, uint64_t address);
void mp_page_displace(struct mp_pages *pages, struct mp_page *page);

/* Returns a page that is not mapped and not placed. */
void mp_page_discard(struct mp_pages *pages, struct mp_page *page);

/* Returns a placed page without aliases. After a failure it is still usable where it is. */
CUresult mp_page_release(struct mp_pages *pages, struct mp_page *page);

/* A new slab is placed already. The context must be current. */
CUresult mp_slab_create(struct mp_pages *pages, uint64_t size, struct mp_page **slab);

/* Returns a displaced slab, unless it fails. It waits for the GPU, so hold no lock. */
CUresult mp_slab_release(struct mp_page *slab);

/* Drops the record of a placed page or slab that the driver has taken back, or will not take. */
void mp_page_forget(struct mp_pages *pages, struct mp_page *page);

/*
 * The first that starts at or after `address`, the last before it, the one that holds it; or NULL.
 */
struct mp_page *mp_pages_from(const struct mp_pages *pages, uint64_t address);
struct mp_page *mp_pages_before(const struct mp_pages *pages, uint64_t address);
struct mp_page *mp_pages_at(const struct mp_pages *pages, uint64_t address);

static inline uint64_t mp_page_end(const struct mp_page *page)
{
    return page->node.address + page->size;
}

#endif
