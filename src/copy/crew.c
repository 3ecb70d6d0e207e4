#include "copy/crew.h"

#include "os/list.h"
#include "os/lock.h"
#include "os/memory.h"
#include "os/os.h"
#include "os/processors.h"

#include <string.h>

/* Threads take a chunk piece by piece, so a slow one leaves the others little to wait for. */
#define SMALLEST_PIECE (16 * MP_KIB)
#define LARGEST_PIECE (64 * MP_KIB)
#define PIECES_PER_THREAD 8

/* To wake a thread takes 50 µs, and the next chunk of a copy comes within this time. */
#define LINGER_NANOSECONDS 200000

/*
 * A download this large would only push everything else out of the cache. Every upload is streamed,
 * because the GPU reads only 18 GB/s from the caches of the cores that wrote its buffer.
 */
#define LEAST_STREAMED (4 * MP_MIB)
/* Partly written cache lines make streaming slower than a plain copy. */
#define NARROWEST_STREAMED 1024

/* Each narrow row is a cache miss, and often a page of its own. */
#define ROWS_PREFETCHED 16

/* On the caller's stack, which it does not leave before `inside` is 0. */
struct job {
    struct mp_link link;
    const struct mp_chunk *chunk;
    size_t piece_bytes;
    /* Under the crew's lock. */
    unsigned vacancies;
    atomic_uint inside;
    _Alignas(MP_CACHE_LINE) atomic_size_t taken_bytes;
};

static struct {
    /* Guards `jobs`. */
    struct mp_lock lock;
    struct mp_link jobs;
    atomic_uint workers;
    atomic_uint sleepers;
    /* Changes with each new job. */
    _Alignas(MP_CACHE_LINE) atomic_uint bell;
} crew = {.jobs = {&crew.jobs, &crew.jobs}};

static bool is_streamed(const struct mp_transfer *transfer)
{
    return transfer->row_bytes >= NARROWEST_STREAMED &&
           (transfer->direction == MP_UPLOAD || mp_transfer_bytes(transfer) >= LEAST_STREAMED);
}

static void copy_piece(const struct mp_chunk *chunk, size_t offset, size_t bytes)
{
    const struct mp_transfer transfer = *chunk->transfer;
    bool is_upload = transfer.direction == MP_UPLOAD;
    bool streams = is_streamed(&transfer);
    size_t row = (chunk->start + offset) / transfer.row_bytes;
    size_t column = (chunk->start + offset) % transfer.row_bytes;
    for (char *buffer = chunk->buffer + offset; bytes > 0; row++, column = 0) {
        char *host = transfer.host + row * transfer.host_pitch + column;
        size_t part = mp_min(bytes, transfer.row_bytes - column);
        uintptr_t ahead = (uintptr_t)host + ROWS_PREFETCHED * transfer.host_pitch;
        MP_PREFETCH((void *)ahead);
        MP_PREFETCH((void *)(ahead + part - 1));
        if (streams)
            mp_os_stream(is_upload ? buffer : host, is_upload ? host : buffer, part);
        else
            memcpy(is_upload ? buffer : host, is_upload ? host : buffer, part);
        buffer += part;
        bytes -= part;
    }
}

static void work_on(struct job *job)
{
    const struct mp_chunk chunk = *job->chunk;
    size_t piece = job->piece_bytes;
    size_t offset = 0;
    while ((offset = atomic_fetch_add(&job->taken_bytes, piece)) < chunk.bytes)
        copy_piece(&chunk, offset, mp_min(piece, chunk.bytes - offset));
    mp_os_stream_end();
}

static struct job *join_a_job(void)
{
    struct job *joined = NULL;
    mp_lock(&crew.lock);
    MP_LIST_EACH (link, &crew.jobs) {
        struct job *job = MP_CONTAINER(link, struct job, link);
        if (job->vacancies > 0 && atomic_load(&job->taken_bytes) < job->chunk->bytes) {
            job->vacancies--;
            atomic_fetch_add(&job->inside, 1);
            joined = job;
            break;
        }
    }
    mp_unlock(&crew.lock);
    return joined;
}

/* Returns whether it slept. To yield lets any other thread have the processor meanwhile. */
static bool await_bell(unsigned seen, uint64_t bedtime)
{
    while (atomic_load(&crew.bell) == seen && mp_os_nanoseconds() < bedtime)
        mp_os_yield();
    if (atomic_load(&crew.bell) != seen)
        return false;
    atomic_fetch_add(&crew.sleepers, 1);
    mp_os_await(&crew.bell, seen);
    atomic_fetch_sub(&crew.sleepers, 1);
    return true;
}

static void serve(void *unused)
{
    (void)unused;
    for (uint64_t bedtime = mp_os_nanoseconds() + LINGER_NANOSECONDS;;) {
        unsigned seen = atomic_load(&crew.bell);
        struct job *job = join_a_job();
        if (job) {
            work_on(job);
            atomic_fetch_sub(&job->inside, 1);
        }
        if (job || await_bell(seen, bedtime))
            bedtime = mp_os_nanoseconds() + LINGER_NANOSECONDS;
    }
}

/* If no thread can be started, the caller does the work alone. */
static void hire(unsigned wanted)
{
    unsigned workers = atomic_load(&crew.workers);
    while (workers < wanted) {
        if (!atomic_compare_exchange_weak(&crew.workers, &workers, workers + 1))
            continue;
        if (!mp_os_start_thread("millpond-copy", serve, NULL)) {
            atomic_fetch_sub(&crew.workers, 1);
            return;
        }
        workers++;
    }
}

static void post(struct job *job, unsigned helpers)
{
    mp_lock(&crew.lock);
    bool is_alone = mp_list_is_empty(&crew.jobs);
    mp_list_append(&crew.jobs, &job->link);
    mp_unlock(&crew.lock);
    atomic_fetch_add(&crew.bell, 1);

    unsigned sleepers = atomic_load(&crew.sleepers);
    uint64_t awake = is_alone ? mp_excess(atomic_load(&crew.workers), sleepers) : 0;
    if (sleepers > 0 && awake < helpers)
        mp_os_wake(&crew.bell, helpers - (unsigned)awake);
    hire(helpers);
}

void mp_crew_copy(const struct mp_chunk *chunk, unsigned helpers)
{
    size_t share =
        mp_round_up(chunk->bytes / (helpers + 1) / PIECES_PER_THREAD + 1, SMALLEST_PIECE);
    struct job job = {
        .chunk = chunk, .piece_bytes = mp_min(share, LARGEST_PIECE), .vacancies = helpers};
    if (helpers > 0)
        post(&job, helpers);
    work_on(&job);
    if (helpers == 0)
        return;
    mp_lock(&crew.lock);
    mp_list_remove(&job.link);
    mp_unlock(&crew.lock);
    while (atomic_load(&job.inside) > 0)
        mp_os_yield();
}
