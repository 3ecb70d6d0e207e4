/* Loading a recording from an open file, for a caller that follows its blocks record by record. */
#ifndef MILLPOND_REPORT_RECORDING_READ_H
#define MILLPOND_REPORT_RECORDING_READ_H

#include "report/recording.h"

#include <stdio.h>

/* The start or the end of a block. */
struct mp_block_change {
    /* The record's number, from 1, and indices of the recording's blocks and streams. */
    uint32_t record;
    uint32_t block;
    /* The call's stream; for a block that ends with no call, its own. */
    uint32_t stream;
    bool is_end;
};

/* In the order of the file. The caller frees the items, also after a failure. */
struct mp_block_changes {
    MP_ARRAY(struct mp_block_change) list;
    uint32_t first_unknown_free;
};

/* As mp_recording_load, but it leaves the path NULL. `changes` is zeroed, or NULL. */
bool mp_recording_read(FILE *file, struct mp_recording *recording, struct mp_block_changes *changes,
                       struct mp_problem *problem);

#endif
