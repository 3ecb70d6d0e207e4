/*
 * The memory accounts, kept while a recording loads. They fill in its `memory` and its peaks of
 * host and managed bytes. Records must be valid. A function that fails has run out of host memory.
 */
#ifndef MILLPOND_REPORT_MEMORY_H
#define MILLPOND_REPORT_MEMORY_H

#include "report/memory_holdings.h"
#include "report/memory_timeline.h"

/* How well the other processes' bytes are known. */
enum mp_knowledge {
    MP_OTHERS_UNKNOWN,
    MP_OTHERS_FROM_BEFORE,
    MP_OTHERS_LISTED
};

/* A reading that was not blurred. */
struct mp_reading {
    bool exists;
    uint64_t time;
    /* What the driver showed, less what the blocks and pools took. */
    int64_t residual;
};

struct mp_account {
    struct mp_holdings holdings;
    /* Counts the changes of the holdings. */
    uint64_t changes;
    /* Its keys are the contexts that are known to be alive. */
    struct mp_map contexts;
    int64_t context_bytes;
    int64_t other_bytes;
    enum mp_knowledge knowledge;

    /* When the first context was made, and what was then taken for the other processes. */
    bool has_context;
    uint64_t context_time;
    int64_t other_bytes_at_context;
    enum mp_knowledge knowledge_at_context;

    struct mp_reading reading;
    bool is_after_blur;

    /* Whether no reading has followed the peak, and how long before it the last one was. */
    bool peak_awaits_reading;
    uint64_t peak_reading_age;
    uint64_t peak_changes;
    struct mp_timeline timeline;
};

/* Zero but for the recording, it is empty. */
struct mp_accounts {
    struct mp_recording *recording;
    /* Threads' records are not quite in order of time, but this clock never goes back. */
    uint64_t now;
    uint64_t host_bytes;
    uint64_t managed_bytes;
    struct mp_account devices[MP_MOST_DEVICES];
};

/* Gives the time of the calls that follow. */
static inline void mp_accounts_advance(struct mp_accounts *accounts, uint64_t time)
{
    accounts->now = mp_max(accounts->now, time);
}

/* A block of the program's must already be among the recording's. */
bool mp_accounts_add(struct mp_accounts *accounts, const struct mp_holding *block);
bool mp_accounts_remove(struct mp_accounts *accounts, const struct mp_holding *block);

/* `time`, or later if the block would seem to end before its birth or a peak that it is part of. */
uint64_t mp_accounts_time_of_end(const struct mp_accounts *accounts, size_t block, uint64_t time);

/* Ignores context 0. */
bool mp_accounts_see_context(struct mp_accounts *accounts, uint32_t device, uint32_t context);
bool mp_accounts_end_context(struct mp_accounts *accounts, uint32_t device, uint32_t context);

uint64_t mp_accounts_pooled_bytes(const struct mp_accounts *accounts, uint32_t device);
bool mp_accounts_set_pool(struct mp_accounts *accounts, const struct mp_pool_record *record);
bool mp_accounts_read_usage(struct mp_accounts *accounts, const struct mp_usage_record *record);
bool mp_accounts_set_neighbours(struct mp_accounts *accounts,
                                const struct mp_neighbours_record *record);

void mp_accounts_finish(struct mp_accounts *accounts);
void mp_accounts_release(struct mp_accounts *accounts);

#endif
