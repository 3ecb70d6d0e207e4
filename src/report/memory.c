/*
 * Blocks and pools explain part of each reading of a device; the rest is the residual. Only what
 * the residual gains while a context is made or code is loaded counts as context, so that memory
 * which was taken unseen shows as unexplained. Between readings the residual is carried along.
 */
#include "report/memory.h"

#include <stdlib.h>

/* NVML lists a process only once it has a context. A list this soon after still tells of then. */
#define SHORTLY_AFTER_CONTEXT UINT64_C(2000000000)
/* No true context comes near this. It keeps the sum of a damaged file's changes in range. */
#define MOST_CONTEXT_BYTES ((int64_t)1 << 56)

static int64_t at_least_zero(int64_t bytes)
{
    return bytes > 0 ? bytes : 0;
}

/* The library sees no context being made and no code being loaded. */
static bool sees_contexts(const struct mp_accounts *accounts)
{
    return accounts->recording->recorder != MP_RECORDER_LIBRARY;
}

static struct mp_balance balance_now(const struct mp_accounts *accounts, uint32_t device)
{
    const struct mp_account *account = &accounts->devices[device];
    struct mp_balance balance = mp_holdings_balance(&account->holdings);
    balance.time = accounts->now;
    balance.rows[MP_ROW_CONTEXT] = account->context_bytes;
    balance.rows[MP_ROW_OTHERS] = account->other_bytes;
    if (account->reading.exists)
        balance.rows[MP_ROW_UNEXPLAINED] =
            account->reading.residual - account->context_bytes - account->other_bytes;
    return balance;
}

/* Enters the device's present balance in its timeline, and as its peak if it is that. */
static bool observe(struct mp_accounts *accounts, uint32_t device)
{
    struct mp_account *account = &accounts->devices[device];
    struct mp_device_memory *memory = &accounts->recording->memory[device];
    struct mp_balance balance = balance_now(accounts, device);
    accounts->recording->devices[device].is_present = true;
    account->timeline.ignores_context = !sees_contexts(accounts);
    if (mp_timeline_is_higher(&account->timeline, &balance, &memory->peak)) {
        memory->peak = balance;
        memory->blocks_before_peak = accounts->recording->blocks.count;
        memory->is_measured = false;
        memory->knows_others = account->knowledge_at_context != MP_OTHERS_UNKNOWN;
        account->peak_awaits_reading = true;
        account->peak_changes = account->changes;
        account->peak_reading_age =
            account->reading.exists ? accounts->now - account->reading.time : MP_NEVER;
    }
    return mp_timeline_add(&account->timeline, &balance);
}

static void count_elsewhere(struct mp_accounts *accounts, const struct mp_holding *block,
                            int change)
{
    struct mp_recording *recording = accounts->recording;
    uint64_t *bytes =
        block->kind == MP_MEMORY_MANAGED ? &accounts->managed_bytes : &accounts->host_bytes;
    if (!(block->flags & MP_BLOCK_BACKING))
        *bytes = change > 0 ? *bytes + block->bytes : *bytes - block->bytes;
    recording->peak_managed_bytes = mp_max(recording->peak_managed_bytes, accounts->managed_bytes);
    recording->peak_host_bytes = mp_max(recording->peak_host_bytes, accounts->host_bytes);
}

static bool count_block(struct mp_accounts *accounts, const struct mp_holding *block, int change)
{
    if (!mp_is_device_memory(block->kind)) {
        count_elsewhere(accounts, block, change);
        return true;
    }
    struct mp_account *account = &accounts->devices[block->device];
    account->changes++;
    return mp_holdings_count(&account->holdings, block, change) && observe(accounts, block->device);
}

bool mp_accounts_add(struct mp_accounts *accounts, const struct mp_holding *block)
{
    return count_block(accounts, block, 1);
}

bool mp_accounts_remove(struct mp_accounts *accounts, const struct mp_holding *block)
{
    return count_block(accounts, block, -1);
}

uint64_t mp_accounts_time_of_end(const struct mp_accounts *accounts, size_t block, uint64_t time)
{
    const struct mp_recorded_block *ended = &accounts->recording->blocks.items[block];
    const struct mp_device_memory *memory = &accounts->recording->memory[ended->device];
    return mp_max(time, block < memory->blocks_before_peak
                            ? mp_max(memory->peak.time + 1, ended->born)
                            : ended->born);
}

bool mp_accounts_see_context(struct mp_accounts *accounts, uint32_t device, uint32_t context)
{
    return context == 0 || mp_map_set(&accounts->devices[device].contexts, context, 1);
}

bool mp_accounts_end_context(struct mp_accounts *accounts, uint32_t device, uint32_t context)
{
    struct mp_account *account = &accounts->devices[device];
    mp_map_remove(&account->contexts, context);
    account->changes++;
    if (account->contexts.count == 0) {
        account->context_bytes = 0;
        account->has_context = false;
        account->reading.exists = false;
    }
    return observe(accounts, device);
}

uint64_t mp_accounts_pooled_bytes(const struct mp_accounts *accounts, uint32_t device)
{
    const struct mp_holdings *holdings = &accounts->devices[device].holdings;
    return holdings->millpond.held + holdings->driver.held;
}

bool mp_accounts_set_pool(struct mp_accounts *accounts, const struct mp_pool_record *record)
{
    struct mp_account *account = &accounts->devices[record->device];
    uint64_t before = mp_accounts_pooled_bytes(accounts, record->device);
    if (!mp_holdings_set_pool(&account->holdings, record))
        return false;
    account->changes += mp_accounts_pooled_bytes(accounts, record->device) != before;
    return observe(accounts, record->device);
}

static void start_context(struct mp_account *account, uint64_t time, int64_t residual)
{
    account->context_bytes = at_least_zero(residual - account->other_bytes);
    account->has_context = true;
    account->context_time = time;
    account->other_bytes_at_context = account->other_bytes;
    account->knowledge_at_context = account->knowledge;
}

static void add_code(struct mp_account *account, int64_t residual)
{
    if (!account->reading.exists || account->is_after_blur)
        return;
    int64_t bytes = at_least_zero(account->context_bytes + residual - account->reading.residual);
    account->context_bytes = bytes < MOST_CONTEXT_BYTES ? bytes : MOST_CONTEXT_BYTES;
}

/* Lets the reading just taken give the peak's last rows, if it is the best one for that. */
static void measure_peak(struct mp_accounts *accounts, uint32_t device)
{
    struct mp_account *account = &accounts->devices[device];
    struct mp_device_memory *memory = &accounts->recording->memory[device];
    if (!account->peak_awaits_reading)
        return;
    account->peak_awaits_reading = false;
    memory->is_measured = account->peak_changes == account->changes;
    if (!memory->is_measured && accounts->now - memory->peak.time >= account->peak_reading_age)
        return;
    /* Code that was loaded after the peak is no part of it. */
    struct mp_balance balance = balance_now(accounts, device);
    if (memory->is_measured || !sees_contexts(accounts))
        memory->peak.rows[MP_ROW_CONTEXT] = balance.rows[MP_ROW_CONTEXT];
    memory->peak.rows[MP_ROW_OTHERS] = balance.rows[MP_ROW_OTHERS];
    memory->peak.rows[MP_ROW_UNEXPLAINED] = balance.rows[MP_ROW_UNEXPLAINED];
}

bool mp_accounts_read_usage(struct mp_accounts *accounts, const struct mp_usage_record *record)
{
    struct mp_account *account = &accounts->devices[record->device];
    struct mp_balance held = mp_holdings_balance(&account->holdings);
    int64_t residual = (int64_t)record->used_bytes - mp_balance_taken(&held);
    /* Blurred or not, no other reading tells what a context takes. */
    if (record->head.kind == MP_USAGE_AFTER_CONTEXT && sees_contexts(accounts))
        start_context(account, accounts->now, residual);
    if (record->is_blurred) {
        account->is_after_blur = true;
        return observe(accounts, record->device);
    }
    if (!sees_contexts(accounts))
        account->context_bytes = at_least_zero(residual);
    else if (record->head.kind == MP_USAGE_AFTER_CODE)
        add_code(account, residual);
    account->reading = (struct mp_reading){true, accounts->now, residual};
    account->is_after_blur = false;
    if (!observe(accounts, record->device))
        return false;
    measure_peak(accounts, record->device);
    return true;
}

/* Moves bytes from the context to the other processes, or back, in a balance since `since`. */
static void reassign(struct mp_balance *balance, uint64_t since, int64_t bytes)
{
    int64_t *rows = balance->rows;
    if (balance->time < since || rows[MP_ROW_CONTEXT] == 0)
        return;
    int64_t total = rows[MP_ROW_CONTEXT] + rows[MP_ROW_OTHERS] + rows[MP_ROW_UNEXPLAINED];
    rows[MP_ROW_CONTEXT] = at_least_zero(rows[MP_ROW_CONTEXT] - bytes);
    rows[MP_ROW_OTHERS] = at_least_zero(rows[MP_ROW_OTHERS] + bytes);
    rows[MP_ROW_UNEXPLAINED] = total - rows[MP_ROW_CONTEXT] - rows[MP_ROW_OTHERS];
}

/* The other processes' bytes are now better known than when the context's were worked out. */
static void revise_context(struct mp_account *account, struct mp_device_memory *memory)
{
    int64_t bytes = account->other_bytes - account->other_bytes_at_context;
    struct mp_timeline *timeline = &account->timeline;
    uint64_t stretch_start = account->context_time >> timeline->shift << timeline->shift;
    for (size_t i = account->context_time >> timeline->shift; i < timeline->count; i++)
        reassign(&timeline->points[i], stretch_start, bytes);
    reassign(&timeline->latest, account->context_time, bytes);
    reassign(&memory->peak, account->context_time, bytes);
    memory->knows_others |= memory->peak.time >= account->context_time;
    account->context_bytes = at_least_zero(account->context_bytes - bytes);
    account->other_bytes_at_context = account->other_bytes;
    account->knowledge_at_context = account->knowledge;
}

bool mp_accounts_set_neighbours(struct mp_accounts *accounts,
                                const struct mp_neighbours_record *record)
{
    struct mp_account *account = &accounts->devices[record->device];
    if (!sees_contexts(accounts))
        return true;
    account->other_bytes = (int64_t)record->bytes;
    account->knowledge =
        record->head.kind == MP_NEIGHBOURS_LISTED ? MP_OTHERS_LISTED : MP_OTHERS_FROM_BEFORE;
    if (account->has_context && account->knowledge > account->knowledge_at_context &&
        accounts->now - account->context_time <= SHORTLY_AFTER_CONTEXT)
        revise_context(account, &accounts->recording->memory[record->device]);
    return observe(accounts, record->device);
}

void mp_accounts_finish(struct mp_accounts *accounts)
{
    struct mp_recording *recording = accounts->recording;
    recording->duration = mp_max(recording->duration, accounts->now);
    for (size_t i = 0; i < MP_MOST_DEVICES; i++)
        mp_timeline_finish(&accounts->devices[i].timeline, recording->duration,
                           &recording->memory[i]);
}

void mp_accounts_release(struct mp_accounts *accounts)
{
    for (size_t i = 0; i < MP_MOST_DEVICES; i++) {
        mp_holdings_release(&accounts->devices[i].holdings);
        mp_map_release(&accounts->devices[i].contexts);
        free(accounts->devices[i].timeline.points);
    }
}
