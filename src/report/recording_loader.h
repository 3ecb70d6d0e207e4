/*
 * What the parts of the loader share. Each mp_load_* function takes one record, whose kind is known
 * to be valid. It returns false if the record is damaged, and has then changed nothing; or with the
 * problem set, if host memory has run out.
 */
#ifndef MILLPOND_REPORT_RECORDING_LOADER_H
#define MILLPOND_REPORT_RECORDING_LOADER_H

#include "report/memory.h"
#include "report/recording_read.h"
#include "trace/records.h"

/* Beyond these a record is damaged. They are far enough from 2^63 that no balance overflows. */
#define MP_LONGEST_TIME ((uint64_t)1 << 56)
#define MP_MOST_BYTES ((uint64_t)1 << 50)
#define MP_MOST_LIVE_BYTES ((uint64_t)1 << 56)

/* Appends to an MP_ARRAY, or is false with the problem set. */
#define MP_LOADER_APPEND(loader, array, item) mp_loader_fits(loader, MP_ARRAY_APPEND(array, item))

struct mp_addresses {
    struct mp_map entries;
    /* Of the blocks whose address was taken before their free was written: how many, above the
     * index of the last. */
    struct mp_map displaced;
};

/* The blocks that have not ended. Its maps and links hold indices of `entries`; 0 is none. */
struct mp_live_blocks {
    MP_ARRAY(struct mp_live_block) entries;
    uint32_t first_spare;
    struct mp_addresses program;
    struct mp_addresses backing;
    /* The first block of each context's list. */
    struct mp_map contexts;
    uint64_t bytes;
};

struct mp_loader {
    struct mp_recording *recording;
    struct mp_block_changes *changes;
    struct mp_problem *problem;
    bool has_process;
    /* The time of the process's record, by the file's clock. */
    uint64_t epoch;
    /* From the number of a stream to its index. The array is a faster way for low numbers. */
    MP_ARRAY(uint32_t) low_streams;
    struct mp_map streams;
    struct mp_live_blocks live;
    struct mp_accounts accounts;
    struct mp_records records;
};

/* Passes on a result whose failure means that host memory has run out. */
static inline bool mp_loader_fits(struct mp_loader *loader, bool has_memory)
{
    if (!has_memory)
        mp_problem_set(loader->problem, 0, "the recording does not fit in host memory");
    return has_memory;
}

static inline bool mp_loader_is_time(const struct mp_loader *loader, uint64_t file_time)
{
    return loader->has_process && mp_excess(file_time, loader->epoch) <= MP_LONGEST_TIME;
}

/* Converts a valid time of the file's, and makes the recording last until then. */
static inline uint64_t mp_loader_time(struct mp_loader *loader, uint64_t file_time)
{
    uint64_t time = mp_excess(file_time, loader->epoch);
    loader->recording->duration = mp_max(loader->recording->duration, time);
    return time;
}

static inline bool mp_loader_is_text(const struct mp_loader *loader, uint32_t text)
{
    return text < loader->recording->texts.count;
}

/* recording_tables.c */

/* Gives each table its item 0. */
bool mp_loader_start_tables(struct mp_loader *loader);
/* Finds the index of a stream, and adds the stream if it is new. */
bool mp_loader_find_stream(struct mp_loader *loader, uint32_t number, uint32_t *index);
bool mp_load_text(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_module(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_stack(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_process(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_device(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_stream(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_note(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_end(struct mp_loader *loader, const union mp_any_record *any);

/* recording_calls.c */

bool mp_loader_is_stamp(const struct mp_loader *loader, const struct mp_call_stamp *stamp);
/* Appends a call with a valid stamp. NULL if host memory has run out. */
struct mp_recorded_call *mp_loader_add_call(struct mp_loader *loader,
                                            const union mp_any_record *any, uint64_t object,
                                            uint32_t flags);
bool mp_load_copy(struct mp_loader *loader, const union mp_any_record *any);
/* Also an event record. */
bool mp_load_wait(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_launch(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_work(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_overhead(struct mp_loader *loader, const union mp_any_record *any);

/* recording_blocks.c */

bool mp_load_allocation(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_retain(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_free(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_context_end(struct mp_loader *loader, const union mp_any_record *any);
void mp_live_blocks_release(struct mp_live_blocks *live);

/* recording_readings.c */

bool mp_load_pool(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_usage(struct mp_loader *loader, const union mp_any_record *any);
bool mp_load_neighbours(struct mp_loader *loader, const union mp_any_record *any);

/* recording_sort.c */

/* Puts the work and the overheads in their promised orders. */
void mp_recording_sort(struct mp_recording *recording);

#endif
