/*
 * This process's recording. Whatever changes the accounts goes to the system at once, so that a
 * kill loses none of it. Waits, copies and names may lag until the next such record or a flush. The
 * first failure ends the recording.
 */
#ifndef MILLPOND_RECORD_FILE_H
#define MILLPOND_RECORD_FILE_H

#include "millpond.h"
#include "trace/format.h"

#include <stdbool.h>

/* A recording's name, and what an error should call it. */
struct mp_file_name {
    const char *text;
    const char *origin;
};

/* Creates the file by the rule in format.h. It replaces only an empty file or an old recording. */
millpond_status mp_file_open(struct mp_file_name name, int rank, uint64_t run);

bool mp_file_is_open(void);

/* Fills in the checksum of a record that is otherwise complete. */
void mp_record_seal(struct mp_record *record);

/* Whole, sealed records. */
void mp_file_append(const void *records, size_t bytes);

void mp_file_write(struct mp_record *record);
void mp_file_flush(void);
void mp_file_close(void);

/* The head of a record of fixed size. */
#define MP_HEAD(record_struct, record_type, record_kind)                                           \
    {                                                                                              \
        sizeof(struct record_struct), record_type, (uint8_t)(record_kind), 0                       \
    }

#endif
