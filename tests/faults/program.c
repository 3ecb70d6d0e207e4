#include "program.h"

#include "audit.h"
#include "dropin/caches.h"
#include "dropin/real.h"
#include "dropin/settings.h"
#include "fault.h"
#include "host/shrink.h"
#include "pageable.h"
#include "sweep.h"

/* The driver takes exactly this much for it. */
#define BLOCK_BYTES (2 * MP_MIB)

static struct block blocks[3];
static void *pinned;
static CUstream stream;

/* Makes a call under the fault, and is true if that succeeded. */
#define attempt(call) (fault_begin(), attempt_end(#call, call))

static bool attempt_end(const char *call, CUresult result)
{
    bool was_struck = fault_end();
    /* The program would not have noticed a lack of host memory without the drop-in. */
    bool may_fail = was_struck && fault.source != FAULT_HOST;
    expect(result == CUDA_SUCCESS || (may_fail && result == fault.result), "%s gave %d", call,
           (int)result);
    return result == CUDA_SUCCESS;
}

/* What is cached counts as free, so the program sees only its own blocks in use. */
static void expect_exact_accounts(void)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    uint64_t live_bytes = 0;
    for (size_t i = 0; i < COUNT(blocks); i++)
        live_bytes += blocks[i].ptr ? BLOCK_BYTES : 0;
    expect_cuda(cuMemGetInfo_v2(&free_bytes, &total_bytes));
    expect_equal(free_bytes - device_free_bytes() + live_bytes, device_bytes_in_use());
}

static void start(void)
{
    fixture_enter_context();
    stream = stream_new();
    if (!attempt(cuInit(0)))
        expect_cuda(cuInit(0));
}

static void take(struct block *block)
{
    CUdeviceptr address = 0;
    if (!attempt(cuMemAlloc_v2(&address, BLOCK_BYTES)))
        return;
    *block = (struct block){.ptr = (void *)(uintptr_t)address, .bytes = BLOCK_BYTES};
    /* The legacy stream is not ordered after the one on which earlier blocks were checked. */
    block_fill(block, NULL);
    stream_follow(stream, NULL);
}

static void give(struct block *block)
{
    if (!block->ptr)
        return;
    if (block->pattern)
        block_check(block, stream);
    if (attempt(cuMemFree_v2(address_of(block->ptr))))
        block->ptr = NULL;
}

static void give_pinned(void)
{
    if (pinned && attempt(cuMemFreeHost(pinned)))
        pinned = NULL;
}

void program_allocate(void)
{
    start();
    take(&blocks[0]);
    take(&blocks[1]);
    keep_busy(stream);
    give(&blocks[0]);
    take(&blocks[2]);
    give(&blocks[1]);
    if (!attempt(cuMemAllocHost_v2(&pinned, MP_KIB)))
        pinned = NULL;
    give_pinned();
}

void program_copy(void)
{
    start();
    take(&blocks[0]);
    if (!blocks[0].ptr)
        return;
    blocks[0].pattern = 0;
    struct pageable host = pageable_new(ROWS * ROW_BYTES);
    CUDA_MEMCPY2D upload = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                            .srcHost = host.source,
                            .srcPitch = ROW_BYTES,
                            .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                            .dstDevice = address_of(blocks[0].ptr),
                            .dstPitch = DEVICE_PITCH,
                            .WidthInBytes = ROW_BYTES,
                            .Height = ROWS};
    CUDA_MEMCPY2D download = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                              .srcDevice = upload.dstDevice,
                              .srcPitch = DEVICE_PITCH,
                              .dstMemoryType = CU_MEMORYTYPE_HOST,
                              .dstHost = host.target,
                              .dstPitch = ROW_BYTES,
                              .WidthInBytes = ROW_BYTES,
                              .Height = ROWS};
    bool is_uploaded = attempt(cuMemcpy2D_v2(&upload));
    stream_follow(stream, NULL);
    if (is_uploaded && attempt(cuMemcpy2DAsync_v2(&download, stream)))
        pageable_expect_round_trip(&host);
    if (!fault_has_struck())
        expect_equal(mp_settings.counters->staged_copies, mp_settings.fast_copy ? 2 : 0);
}

static void reset_context(void)
{
    fixture_leave_context();
    expect_cuda(cuDevicePrimaryCtxReset_v2(0));
    fixture_enter_context();
    stream = stream_new();
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i].ptr = NULL;
    pinned = NULL;
}

static uint64_t events_in_caches(void)
{
    uint64_t count = 0;
    for (struct mp_cache *cache = mp_caches(); cache; cache = cache->older) {
        mp_lock(&cache->lock);
        count += (cache->last_record != NULL) + cache->timeline.mark_count;
        mp_unlock(&cache->lock);
    }
    return count;
}

void program_recover(void)
{
    if (fault.result == STICKY_ERROR)
        reset_context();
    gate_open();
    expect_exact_accounts();
    give_pinned();
    for (size_t i = 0; i < COUNT(blocks); i++)
        give(&blocks[i]);
    take(&blocks[0]);
    give(&blocks[0]);
    fixture_leave_context();

    /* A request that the driver refuses empties the cache. Staging buffers would stay. */
    CUdeviceptr address = 0;
    expect_equal(cuMemAlloc_v2(&address, 100 * MP_GIB), CUDA_ERROR_OUT_OF_MEMORY);
    expect_cuda(mp_host_shrink(0));
    expect_sound();
    expect_no_leak(events_in_caches());
}
