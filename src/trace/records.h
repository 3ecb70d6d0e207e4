/*
 * The records of a recording, read once and forwards, so a pipe will do. This checks that each is
 * whole; what its fields mean is the caller's to check. A record has from 8 to MP_LARGEST_RECORD
 * bytes, and a file at most MP_MOST_RECORDS of them.
 */
#ifndef MILLPOND_TRACE_RECORDS_H
#define MILLPOND_TRACE_RECORDS_H

#include "trace/format.h"
#include "trace/problem.h"

#include <stdio.h>

/* So that anything counted in a recording fits in 32 bits. */
#define MP_MOST_RECORDS 2000000000U

/* Fields that the file's record lacks are 0, and a text always has an end. */
union mp_any_record {
    struct mp_record head;
    struct mp_module_record module;
    struct mp_process_record process;
    struct mp_device_record device;
    struct mp_stream_record stream;
    struct mp_note_record note;
    struct mp_end_record end;
    struct mp_allocation_record allocation;
    struct mp_free_record free;
    struct mp_context_end_record context_end;
    struct mp_pool_record pool;
    struct mp_usage_record usage;
    struct mp_neighbours_record neighbours;
    struct mp_copy_record copy;
    struct mp_wait_record wait;
    struct mp_launch_record launch;
    struct mp_work_record work;
    struct mp_overhead_record overhead;
    uint64_t words[MP_LARGEST_RECORD / sizeof(uint64_t) + 1];
};

enum mp_records_step {
    MP_RECORDS_NEXT,
    /* The file ends after a whole record, or goes on with zeros that were never written over. */
    MP_RECORDS_END,
    /* It ends inside a record. */
    MP_RECORDS_CUT,
    MP_RECORDS_DAMAGED,
    /* The problem says why. */
    MP_RECORDS_FAILED
};

struct mp_records {
    uint64_t run;
    /* The current record, which may be of an unknown type, and its number from 1. */
    union mp_any_record record;
    uint32_t number;

    FILE *file;
    struct mp_problem *problem;
    /* The buffer's bytes from `used` up to `filled` are still to be read. */
    size_t used;
    size_t filled;
    char buffer[16 * MP_LARGEST_RECORD];
};

/* Whether the file's next byte, which stays unread, is the one that starts a recording. */
bool mp_records_are_next(FILE *file);

/* Reads the preamble. `records` must be zeroed. */
bool mp_records_open(struct mp_records *records, FILE *file, struct mp_problem *problem);

enum mp_records_step mp_records_next(struct mp_records *records);

/*
 * A hint: the address in a record that is `distance` ahead, if that is an allocation or a free and
 * has been read. Otherwise 0. The record is not checked.
 */
uint64_t mp_records_coming_address(const struct mp_records *records, unsigned distance);

#endif
