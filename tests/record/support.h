/* Each test runs alone, in a folder of its own that goes when it ends. */
#ifndef MILLPOND_TESTS_RECORD_SUPPORT_H
#define MILLPOND_TESTS_RECORD_SUPPORT_H

#include "report/recording.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>

#define RECORDING "run.mpr"

extern struct mp_recording recording;

void enter_new_folder(void);
void load(const char *path);

/* The first block of a kind, which must be there. */
const struct mp_recorded_block *block_of_kind(enum mp_memory_kind kind);
size_t calls_of_type(enum mp_record_type type);

#endif
