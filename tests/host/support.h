/* What the tests of host memory and copies share. */
#ifndef MILLPOND_TESTS_HOST_SUPPORT_H
#define MILLPOND_TESTS_HOST_SUPPORT_H

#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

static inline millpond_stats host_stats(void)
{
    return stats_of(MILLPOND_HOST);
}

void set_host_options(millpond_options options);

/* Of the kind that its use gets. */
unsigned char *host_new(size_t bytes, millpond_host_use use);
/* Pinned on every profile. */
unsigned char *host_new_pinned(size_t bytes);
#define host_free(ptr, stream) expect_ok(millpond_host_free(ptr, stream))

unsigned char *pageable_new(size_t bytes);
void fill_randomly(unsigned char *bytes, size_t count, uint64_t *seed);
bool all_equal(const unsigned char *bytes, size_t count, unsigned char value);

/* Through the driver alone, and finished on return. */
void device_write(void *device, const void *host, size_t bytes, CUstream stream);
void device_read(void *host, const void *device, size_t bytes, CUstream stream);
bool device_holds(const void *device, size_t bytes, unsigned char value, CUstream stream);

#endif
