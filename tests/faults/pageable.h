/* Pageable memory for a round trip to the device. */
#ifndef MILLPOND_TESTS_FAULTS_PAGEABLE_H
#define MILLPOND_TESTS_FAULTS_PAGEABLE_H

#include <stddef.h>

/* Ragged rows have even a small copy staged, and with this many it is shared with a thread. */
#define ROWS ((size_t)8192)
#define ROW_BYTES ((size_t)8)
#define DEVICE_PITCH ((size_t)16)

struct pageable {
    unsigned char *source;
    unsigned char *target;
    size_t bytes;
};

/* The source has a pattern and the target is zeroed. Both last as long as the process. */
struct pageable pageable_new(size_t bytes);
void pageable_expect_round_trip(const struct pageable *pageable);

#endif
