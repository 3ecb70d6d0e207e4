#include "trace/records.h"

#include <errno.h>

/* No record of a fixed layout is longer. */
#define LONGEST_LAYOUT 128

bool mp_records_are_next(FILE *file)
{
    return ungetc(getc(file), file) == (unsigned char)MP_RECORDING_MAGIC[0];
}

static bool holds_name(const char *bytes, size_t length)
{
    static const char name[] = "MILLPOND";
    for (size_t at = 0; at + strlen(name) <= length; at++) {
        if (memcmp(bytes + at, name, strlen(name)) == 0)
            return true;
    }
    return false;
}

static bool check_start(const struct mp_preamble *preamble, size_t length,
                        struct mp_problem *problem)
{
    size_t compared = length < sizeof preamble->magic ? length : sizeof preamble->magic;
    if (length == 0)
        return mp_problem_set(problem, 0, "the file is empty");
    if (memcmp(preamble->magic, "\x1F\x8B", 2) == 0)
        return mp_problem_set(problem, 0, "this is compressed with gzip; unpack it first");
    if (memcmp(preamble->magic, MP_RECORDING_MAGIC, compared) == 0)
        return length == sizeof *preamble ||
               mp_problem_set(problem, 0, "the recording is cut off before its first record");
    if (holds_name((const char *)preamble, length) && memchr(preamble, '\x1A', length))
        return mp_problem_set(problem, 0,
                              "the recording was altered as if it were text; copy it as binary");
    return mp_problem_set(problem, 0, "this is not a Millpond recording");
}

bool mp_records_open(struct mp_records *records, FILE *file, struct mp_problem *problem)
{
    records->file = file;
    records->problem = problem;
    struct mp_preamble preamble = {0};
    size_t length = fread(&preamble, 1, sizeof preamble, file);
    if (ferror(file))
        return mp_problem_set(problem, 0, "cannot read: %s", strerror(errno));
    if (!check_start(&preamble, length, problem))
        return false;
    if (preamble.version == 0)
        return mp_problem_set(problem, 0, "the recording is damaged: its version is 0");
    if (preamble.version > MP_RECORDING_VERSION)
        return mp_problem_set(problem, 0,
                              "the recording has format version %u, and this Millpond reads up to "
                              "version %u; use a newer Millpond",
                              preamble.version, MP_RECORDING_VERSION);
    records->run = preamble.run;
    return true;
}

/* Leaves a whole record in the buffer, unless the file ends first. */
static bool refill(struct mp_records *records)
{
    size_t left = records->filled - records->used;
    if (left >= MP_LARGEST_RECORD || feof(records->file))
        return true;
    memmove(records->buffer, records->buffer + records->used, left);
    records->used = 0;
    records->filled =
        left + fread(records->buffer + left, 1, sizeof records->buffer - left, records->file);
    return !ferror(records->file) ||
           mp_problem_set(records->problem, 0, "cannot read: %s", strerror(errno));
}

enum mp_records_step mp_records_next(struct mp_records *records)
{
    if (!refill(records))
        return MP_RECORDS_FAILED;
    const char *bytes = records->buffer + records->used;
    size_t left = records->filled - records->used;
    struct mp_record head;
    if (left < sizeof head)
        return left == 0 ? MP_RECORDS_END : MP_RECORDS_CUT;
    memcpy(&head, bytes, sizeof head);
    if (head.size == 0 && head.type == 0 && head.kind == 0 && head.checksum == 0)
        return MP_RECORDS_END;
    if (head.size == 0 || head.size % sizeof head != 0 || head.size > MP_LARGEST_RECORD)
        return MP_RECORDS_DAMAGED;
    if (left < head.size)
        return MP_RECORDS_CUT;
    if (mp_record_checksum(bytes, head.size) != head.checksum)
        return MP_RECORDS_DAMAGED;
    if (records->number == MP_MOST_RECORDS) {
        mp_problem_set(records->problem, 0, "more than %u records", MP_MOST_RECORDS);
        return MP_RECORDS_FAILED;
    }
    memset(&records->record, 0, LONGEST_LAYOUT);
    memcpy(&records->record, bytes, head.size);
    records->record.words[head.size / sizeof(uint64_t)] = 0;
    records->used += head.size;
    records->number++;
    return MP_RECORDS_NEXT;
}

uint64_t mp_records_coming_address(const struct mp_records *records, unsigned distance)
{
    struct mp_record head = {0};
    size_t at = records->used;
    for (unsigned i = 0; i < distance; i++) {
        at += head.size;
        if (at + sizeof(struct mp_free_record) > records->filled)
            return 0;
        memcpy(&head, records->buffer + at, sizeof head);
    }
    uint64_t address = 0;
    if (head.type == MP_RECORD_ALLOCATION || head.type == MP_RECORD_FREE)
        memcpy(&address, records->buffer + at + offsetof(struct mp_free_record, address),
               sizeof address);
    return address;
}
