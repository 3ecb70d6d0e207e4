#include "support/blocks.h"

#include "support/accounts.h"
#include "support/streams.h"

#include <stdatomic.h>

#define SAMPLE_BYTES ((size_t)64)
#define MAX_SAMPLES 5
#define CHECKS_PER_THREAD 256
#define MAX_CHECKING_THREADS 16
/* On a GPU, lets work that was wrongly let past a held stream get there first. */
#define HEAD_START_NANOSECONDS 2000000

struct check {
    const char *file;
    int line;
    struct block block;
    CUevent done;
    size_t sampled_bytes;
    unsigned char samples[MAX_SAMPLES * SAMPLE_BYTES];
};

struct ledger {
    atomic_bool taken;
    size_t count;
    struct check checks[CHECKS_PER_THREAD];
};

/* Pinned, as the samples must be. A thread has one from its first check until it verifies. */
static struct ledger *ledgers;
static _Thread_local struct ledger *ledger;

struct block block_new_at(const char *file, int line, size_t bytes, CUstream stream)
{
    struct block block = {.bytes = bytes};
    if (millpond_malloc(&block.ptr, bytes, stream) != MILLPOND_OK)
        fail_at(file, line, "cannot allocate %zu bytes: %s", bytes, millpond_last_error());
    if (!block.ptr || address_of(block.ptr) % 512 != 0)
        fail_at(file, line, "%p is not a block aligned to 512 bytes", block.ptr);
    return block;
}

void block_fill(struct block *block, CUstream stream)
{
    static atomic_uint fills;
    block->pattern = (unsigned char)(atomic_fetch_add(&fills, 1) % 255 + 1);
    expect_cuda(mp_cuda.memset_8(address_of(block->ptr), block->pattern, block->bytes, stream));
}

static struct check *check_new(void)
{
    if (ledger && ledger->count == CHECKS_PER_THREAD)
        patterns_verify();
    for (size_t i = 0; !ledger; i++) {
        expect(i < MAX_CHECKING_THREADS, "too many threads have checks to verify");
        if (!atomic_exchange(&ledgers[i].taken, true))
            ledger = &ledgers[i];
    }
    return &ledger->checks[ledger->count++];
}

void block_check_at(const char *file, int line, const struct block *block, CUstream stream)
{
    struct check *check = check_new();
    *check = (struct check){.file = file, .line = line, .block = *block};
    size_t bytes = mp_min(SAMPLE_BYTES, block->bytes);
    size_t gaps = block->bytes > MP_MIB ? MAX_SAMPLES - 1 : 1;
    for (size_t i = 0; i <= gaps; i++) {
        CUdeviceptr start = address_of(block->ptr) + (block->bytes - bytes) * i / gaps;
        expect_cuda(mp_cuda.copy_to_host(check->samples + i * bytes, start, bytes, stream));
        check->sampled_bytes += bytes;
    }
    check->done = event_after(stream);
}

void block_use_slowly_at(const char *file, int line, struct block *block, CUstream stream)
{
    block_fill(block, stream);
    gate_hold(stream);
    block_check_at(file, line, block, stream);
    block_fill(block, stream);
}

struct block block_cycle_at(const char *file, int line, size_t bytes, CUstream stream)
{
    struct block block = block_new_at(file, line, bytes, stream);
    block_fill(&block, stream);
    block_check_at(file, line, &block, stream);
    block_free(block, stream);
    return block;
}

bool blocks_overlap(struct block a, struct block b)
{
    return address_of(a.ptr) < address_of(b.ptr) + b.bytes &&
           address_of(b.ptr) < address_of(a.ptr) + a.bytes;
}

static void verify(const struct check *check)
{
    expect_cuda(mp_cuda.event_synchronize(check->done));
    expect_cuda(mp_cuda.event_destroy(check->done));
    for (size_t i = 0; i < check->sampled_bytes; i++) {
        if (check->samples[i] != check->block.pattern)
            fail_at(check->file, check->line,
                    "the %zu bytes at %p hold %d, not %d, in sample %zu %s", check->block.bytes,
                    check->block.ptr, check->samples[i], check->block.pattern, i / SAMPLE_BYTES,
                    on_emulator() ? emulator.last_violation() : "");
    }
}

void patterns_verify(void)
{
    if (!ledger)
        return;
    for (size_t i = 0; i < ledger->count; i++)
        verify(&ledger->checks[i]);
    ledger->count = 0;
    atomic_store(&ledger->taken, false);
    ledger = NULL;
}

void settle(void)
{
    gatekeeper_stop();
    if (!on_emulator())
        mp_os_sleep(HEAD_START_NANOSECONDS);
    gate_open();
    patterns_verify();
}

void patterns_create(void)
{
    ledgers = pinned_new(MAX_CHECKING_THREADS * sizeof *ledgers);

    /* A driver may wait for the device when it first loads a kernel, so not behind the gate. */
    CUdeviceptr memory = 0;
    expect_cuda(mp_cuda.mem_alloc(&memory, 4 * MP_MIB));
    static const size_t sizes[] = {1, 1001, 4096, 4 * MP_MIB - 1, 4 * MP_MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        struct block block = {.ptr = (void *)(uintptr_t)memory, .bytes = sizes[i]};
        block_fill(&block, NULL);
        block_check(&block, NULL);
    }
    patterns_verify();
    expect_cuda(mp_cuda.mem_free(memory));
}
