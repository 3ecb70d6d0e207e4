/* Finds the records in a fuzzer's input, whose checksums may be wrong. */
#ifndef MILLPOND_TESTS_FRAMING_H
#define MILLPOND_TESTS_FRAMING_H

#include "trace/format.h"

#define FIRST_RECORD sizeof(struct mp_preamble)

/* The size of the record that starts `at` bytes in, or 0 if no whole one does. */
static inline size_t record_size_at(const uint8_t *data, size_t size, size_t at)
{
    struct mp_record head;
    if (at + sizeof head > size)
        return 0;
    memcpy(&head, data + at, sizeof head);
    return head.size % sizeof head == 0 && at + head.size <= size ? head.size : 0;
}

#endif
