/* Which kind of host memory a use gets on a device, and why. */
#ifndef MILLPOND_HOST_KIND_H
#define MILLPOND_HOST_KIND_H

#include "driver/driver.h"

#include <stdbool.h>

/* What a device's attributes say about host memory. */
enum mp_trait {
    MP_TRAIT_INTEGRATED = 1 << 0,
    /* It is in, or attached to, a Tegra without I/O coherence. */
    MP_TRAIT_INCOHERENT = 1 << 1,
    MP_TRAIT_CANNOT_REGISTER = 1 << 2,
    /* It cannot reach host memory by the CPU's pointer. */
    MP_TRAIT_CANNOT_MAP = 1 << 3,
    /* The same, for registered memory alone. */
    MP_TRAIT_CANNOT_MAP_REGISTERED = 1 << 4,
    /* It walks the CPU's page tables, so the driver's pageable copies may outlast their call. */
    MP_TRAIT_SHARES_PAGE_TABLES = 1 << 5
};

/* With either, the CPU may not cache pinned memory. */
#define MP_TRAITS_UNCACHED (MP_TRAIT_INCOHERENT | MP_TRAIT_CANNOT_REGISTER)

struct mp_traits {
    unsigned flags;
    int numa_node;
};

struct mp_choice {
    /* MILLPOND_KIND_BY_USE if the device has nothing for this use. */
    millpond_host_kind kind;
    const char *reason;
};

CUresult mp_traits_read(int device, struct mp_traits *traits);

/* `preferred` is the host_kind option. */
struct mp_choice mp_choose_kind(unsigned traits, millpond_host_use use,
                                millpond_host_kind preferred);

#endif
