#include "steps.h"

#include "audit.h"
#include "fault.h"
#include "os/error.h"
#include "pool/pool.h"

#define MOST_HOLDINGS 32

static struct holding holdings[MOST_HOLDINGS];
static size_t holding_count;
static CUcontext context_before;

/* A page that could be neither mapped nor returned is in no account until the driver takes it. */
static uint64_t stray_bytes(void)
{
    uint64_t bytes = 0;
    for (const struct mp_pool *pool = mp_pools(); pool; pool = pool->older)
        bytes += pool->pages.stray_page ? pool->pages.stray_page->size : 0;
    return bytes;
}

void attempt_begin(void)
{
    context_before = primary_context ? current_context() : NULL;
    mp_error_restore(&(struct mp_error_text){""});
    fault_begin();
}

bool attempt_end(const char *call, millpond_status status)
{
    bool was_struck = fault_end();
    if (status != MILLPOND_OK) {
        expect(was_struck, "%s failed with no fault at work: %s", call, millpond_last_error());
        expect_fault_to_be_named(call, status);
    }
    if (!primary_context)
        return status == MILLPOND_OK;
    /* No library can put a context back if the driver refuses that very call. */
    if (was_struck && fault.source == FAULT_DRIVER)
        use_context(context_before);
    expect(current_context() == context_before, "%s changed the current context", call);
    if (was_struck) {
        expect_sound();
        expect_equal(stats().held_bytes + stray_bytes(), device_bytes_in_use());
    }
    return status == MILLPOND_OK;
}

static struct holding *holding_new(size_t bytes)
{
    expect(holding_count < MOST_HOLDINGS, "too many blocks");
    struct holding *holding = &holdings[holding_count++];
    /* A failure must clear the pointer. */
    *holding = (struct holding){.block = {.ptr = holding, .bytes = bytes}};
    return holding;
}

struct holding *take_blank(size_t bytes, CUstream stream)
{
    struct holding *holding = holding_new(bytes);
    holding->owners = attempt(millpond_malloc(&holding->block.ptr, bytes, stream));
    expect_equal(holding->block.ptr != NULL, holding->owners);
    return holding;
}

/* A block for any stream is worked on in the legacy one. */
static CUstream worker_for(CUstream stream)
{
    return stream == MILLPOND_ANY_STREAM ? NULL : stream;
}

struct holding *take(size_t bytes, CUstream stream)
{
    struct holding *holding = take_blank(bytes, stream);
    holding->has_pattern = holding->owners > 0;
    if (holding->has_pattern)
        block_fill(&holding->block, worker_for(stream));
    return holding;
}

static unsigned char *last_byte_of(const struct block *block)
{
    return (unsigned char *)block->ptr + block->bytes - 1;
}

struct holding *take_host(size_t bytes, millpond_host_use use)
{
    struct holding *holding = holding_new(bytes);
    struct block *block = &holding->block;
    holding->is_host = true;
    holding->owners = attempt(millpond_host_malloc(&block->ptr, bytes, use));
    expect_equal(block->ptr != NULL, holding->owners);
    holding->has_pattern = block->ptr != NULL;
    block->pattern = (unsigned char)holding_count;
    if (block->ptr)
        *(unsigned char *)block->ptr = *last_byte_of(block) = block->pattern;
    return holding;
}

void add_owner(struct holding *holding)
{
    if (holding->owners > 0)
        holding->owners += attempt(millpond_retain(holding->block.ptr));
}

static void check_pattern(const struct holding *holding, CUstream stream)
{
    const struct block *block = &holding->block;
    if (holding->is_host) {
        expect_equal(*(unsigned char *)block->ptr, block->pattern);
        expect_equal(*last_byte_of(block), block->pattern);
    } else {
        block_check(block, worker_for(stream));
    }
}

void give(struct holding *holding, CUstream stream)
{
    if (holding->owners == 0)
        return;
    if (holding->has_pattern)
        check_pattern(holding, stream);
    if (holding->is_host)
        holding->owners -= attempt(millpond_host_free(holding->block.ptr, stream));
    else
        holding->owners -= attempt(millpond_free(holding->block.ptr, stream));
}

static void expect_holdings_in_accounts(void)
{
    uint64_t bytes[2] = {0, 0};
    for (size_t i = 0; i < holding_count; i++)
        bytes[holdings[i].is_host] += holdings[i].owners > 0 ? holdings[i].block.bytes : 0;
    expect_equal(stats().requested_bytes, bytes[false]);
    expect_equal(stats_of(MILLPOND_HOST).requested_bytes, bytes[true]);
}

/* The blocks end with their context. */
static void reset_context(void)
{
    fixture_leave_context();
    expect_cuda(cuda.primary_reset(0));
    fixture_enter_context();
    holding_count = 0;
}

static void give_all(void)
{
    gate_open();
    expect_cuda(mp_cuda.context_synchronize());
    for (size_t i = 0; i < holding_count; i++) {
        while (holdings[i].owners > 0)
            give(&holdings[i], NULL);
    }
}

void library_recover(void)
{
    expect_holdings_in_accounts();
    if (fault.result == STICKY_ERROR)
        reset_context();
    give_all();
    CUstream stream = stream_new();
    set_limit(MILLPOND_NO_LIMIT);
    give(take(8 * MP_MIB, stream), stream);
    if (stats_of(MILLPOND_HOST).driver_calls > 0)
        give(take_host(MP_KIB, MILLPOND_HOST_READ_WRITE), stream);
    fixture_leave_context();
    expect_holdings_in_accounts();
    expect_trim_to_return_everything();
    expect_sound();
    expect_no_leak(0);
}
