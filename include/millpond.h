/*
 * Millpond: stream-ordered pools for CUDA device and host memory, and copies between them.
 *
 * There is no set-up call and no stream registration. Every function may be called from any
 * thread, with any context current or none, and leaves the current context as it was. As with
 * CUDA's own calls, none may be called from a host function that a stream runs.
 *
 * Three things make a context-wide driver call, which destroys a graph capture in progress:
 * MILLPOND_ANY_STREAM, trimming, and the last step before running out of memory. Millpond holds
 * such calls back during every capture whose stream has been passed to it. It cannot see the rest.
 *
 * Trimming, statistics and running out also visit the other contexts that have used Millpond, so
 * no thread may destroy or reset one of those meanwhile.
 */
#ifndef MILLPOND_H
#define MILLPOND_H

#include <stddef.h>
#include <stdint.h>

#define MILLPOND_VERSION_MAJOR 0
#define MILLPOND_VERSION_MINOR 1
#define MILLPOND_VERSION_PATCH 0

/* The DLL exports by a list, so on Windows one declaration serves it and the static library. */
#if defined(__GNUC__) && !defined(_WIN32)
#define MILLPOND_API __attribute__((visibility("default")))
#else
#define MILLPOND_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What a call returns. After a failure, millpond_last_error() gives the cause in words. */
typedef enum millpond_status {
    MILLPOND_OK = 0,
    /* A bad argument, option or MILLPOND_* variable. */
    MILLPOND_ERROR_INVALID_VALUE = 1,
    /* Neither the device nor the limit has room. The pool stays usable. */
    MILLPOND_ERROR_OUT_OF_MEMORY = 2,
    /* Not the start of a live block: freed already, interior, stale or someone else's. */
    MILLPOND_ERROR_INVALID_POINTER = 3,
    /* No CUDA driver could be loaded, or it found no device. */
    MILLPOND_ERROR_NO_DEVICE = 4,
    /* The driver refused a call. */
    MILLPOND_ERROR_DRIVER = 5,
    /* No host memory was left for the pool's bookkeeping. */
    MILLPOND_ERROR_HOST_MEMORY = 6,
    /* Not possible here or now: in a forked child, say, or on this driver. */
    MILLPOND_ERROR_UNSUPPORTED = 7
} millpond_status;

/* A cudaStream_t or a CUstream; both pass without a cast. */
typedef struct CUstream_st *millpond_stream;

/*
 * For callers with no stream to give. Such a block is ready on every stream at once, and such a
 * free covers all work queued in the block's context. The block must outlive any graph that uses
 * it. A free waits for the GPU when too many bytes freed this way are still pending.
 */
/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define MILLPOND_ANY_STREAM ((millpond_stream)(intptr_t)-1)

/* In place of a device ordinal: every device. */
#define MILLPOND_ALL_DEVICES (-1)

/* In place of a device ordinal, for options, trimming and statistics: the pool of host memory. */
#define MILLPOND_HOST (-2)

/*
 * Allocates a block, aligned to 512 bytes, on the stream's device, as cudaMallocAsync does. Work
 * queued on `stream` from now on may use it; another stream must first be ordered after this one.
 * A default stream means the current context, or device 0's primary one if none is current.
 * Size 0 gives NULL and succeeds. A failure sets *ptr to NULL.
 */
MILLPOND_API millpond_status millpond_malloc(void **ptr, size_t bytes, millpond_stream stream);

/*
 * Allocates `rows` rows of `row_bytes` each, *pitch bytes apart. Base and pitch are fit to bind
 * as a texture. A failure sets *ptr to NULL and *pitch to 0.
 */
MILLPOND_API millpond_status millpond_malloc_pitch(void **ptr, size_t *pitch, size_t row_bytes,
                                                   size_t rows, millpond_stream stream);

/*
 * Gives up one owner's claim on a block, as cudaFreeAsync does. That owner's work on the block
 * must be queued on `stream`, or ordered before it. A default stream means the one of the
 * block's context. Freeing NULL succeeds.
 */
MILLPOND_API millpond_status millpond_free(void *ptr, millpond_stream stream);

/*
 * Adds an owner to a device or host block. Each frees once, on its own stream, and the block is
 * reused after them all.
 */
MILLPOND_API millpond_status millpond_retain(void *ptr);

/*
 * Finds the driver allocation that holds a block, for legacy IPC: take the handle of *base and
 * send *offset with it. Needs the `shareable` option.
 */
MILLPOND_API millpond_status millpond_locate(const void *ptr, void **base, size_t *offset);

/* What host memory is for. That and the machine decide its kind. */
typedef enum millpond_host_use {
    /* The CPU reads it. It is always cached for the CPU, even if that means pageable. */
    MILLPOND_HOST_READ_WRITE = 0,
    /* The CPU only writes it. Reading works, but may be very slow. */
    MILLPOND_HOST_UPLOAD_ONLY = 1,
    /* Kernels use the same pointer as the CPU, or the allocation fails. It may be uncached. */
    MILLPOND_HOST_ZERO_COPY = 2
} millpond_host_use;

typedef enum millpond_host_kind {
    /* In millpond_options: chosen by use, whatever MILLPOND_HOST_KIND says. */
    MILLPOND_KIND_BY_USE = 1,
    MILLPOND_KIND_PINNED = 2,
    MILLPOND_KIND_WRITE_COMBINED = 3,
    MILLPOND_KIND_MAPPED = 4,
    MILLPOND_KIND_PAGEABLE = 5
} millpond_host_kind;

/*
 * Allocates host memory, aligned to 512 bytes, that the CPU and every stream may use at once. It
 * suits the device of the current context, or device 0 if none is current, and lasts no longer than
 * that context. A forked child must not touch it. Size 0 gives NULL and succeeds. A failure sets
 * *ptr to NULL.
 */
MILLPOND_API millpond_status millpond_host_malloc(void **ptr, size_t bytes, millpond_host_use use);

/*
 * Gives up one owner's claim on a host block, which is reused only after the work queued on
 * `stream` has finished. A default stream and MILLPOND_ANY_STREAM cover both the block's context
 * and the current one. Freeing NULL succeeds.
 */
MILLPOND_API millpond_status millpond_host_free(void *ptr, millpond_stream stream);

/* The kind that a use gets on a device, and why, as static text. Either pointer may be NULL. */
MILLPOND_API millpond_status millpond_host_choice(int device, millpond_host_use use,
                                                  millpond_host_kind *kind, const char **reason);

/*
 * Copies between any host memory and device memory. The device's side of a copy is ordered on
 * `stream`, which cannot be MILLPOND_ANY_STREAM. The host's side depends on the memory:
 *
 * - Pinned or managed memory is read or written when the stream reaches the copy. Wait for the
 *   stream, or for an event behind the copy, before changing an upload's source or reading a
 *   download.
 * - Pageable memory is read or written during the call, which may wait for the stream. On return,
 *   the source of an upload may be reused and a download may be read. An upload may read its source
 *   before earlier work has run, so that work must not write to it.
 *
 * The first rule is right for both, so follow it for memory from millpond_host_malloc.
 *
 * A capturing stream takes copies of pinned memory. One of pageable memory is refused with
 * MILLPOND_ERROR_UNSUPPORTED, and the capture stays valid.
 */
MILLPOND_API millpond_status millpond_upload(void *device, const void *host, size_t bytes,
                                             millpond_stream stream);
MILLPOND_API millpond_status millpond_download(void *host, const void *device, size_t bytes,
                                               millpond_stream stream);

/* The same for `rows` rows of `row_bytes` each. What lies between the rows is not touched. */
MILLPOND_API millpond_status millpond_upload_2d(void *device, size_t device_pitch, const void *host,
                                                size_t host_pitch, size_t row_bytes, size_t rows,
                                                millpond_stream stream);
MILLPOND_API millpond_status millpond_download_2d(void *host, size_t host_pitch, const void *device,
                                                  size_t device_pitch, size_t row_bytes,
                                                  size_t rows, millpond_stream stream);

/* In millpond_options: no limit, whatever the variable says. */
#define MILLPOND_NO_LIMIT SIZE_MAX

/* The values of an option that is on or off. */
enum {
    MILLPOND_DEFAULT = 0,
    MILLPOND_ON = 1,
    MILLPOND_OFF = 2
};

/*
 * The options of a device, or of MILLPOND_HOST. Zero means the default: the variable named, if it
 * is set. The fields of the other side must be zero.
 */
typedef struct millpond_options {
    /* sizeof(millpond_options) */
    size_t size;
    /* The most that all contexts together may hold. MILLPOND_LIMIT, MILLPOND_HOST_LIMIT; none. */
    size_t limit_bytes;
    /* Device: plain driver allocations, for legacy IPC, MPI and RDMA. MILLPOND_SHAREABLE; off. */
    int32_t shareable;
    /* Device: map pages for every device that can be its peer. MILLPOND_PEER_ACCESS; on. */
    int32_t peer_access;
    /* Host: the millpond_host_kind of every use but zero-copy. MILLPOND_HOST_KIND; by use. */
    int32_t host_kind;
    /* Host: the most threads in a pageable copy, with the caller. MILLPOND_COPY_THREADS; 12. */
    int32_t copy_threads;
} millpond_options;

/*
 * Replaces the options of a device, of MILLPOND_ALL_DEVICES or of MILLPOND_HOST. A limit below what
 * is held trims the pool towards it. A device's other options can change only while it holds
 * nothing.
 */
MILLPOND_API millpond_status millpond_set_options(int device, const millpond_options *options);

/* Reads the options in force, with defaults filled in. Set options->size first. */
MILLPOND_API millpond_status millpond_get_options(int device, millpond_options *options);

/* Grows the pool of the stream's context until it holds at least `bytes`. */
MILLPOND_API millpond_status millpond_reserve(size_t bytes, millpond_stream stream);

/*
 * Returns idle memory until a device, each of MILLPOND_ALL_DEVICES or MILLPOND_HOST holds at most
 * `keep_bytes` or has none left to return. It may wait for the GPU.
 */
MILLPOND_API millpond_status millpond_trim(int device, size_t keep_bytes);

/* At every instant, held = requested + padding + pending + idle. */
typedef struct millpond_stats {
    /* sizeof(millpond_stats) */
    size_t size;
    /* Taken from the driver. */
    uint64_t held_bytes;
    /* Asked for, in live blocks. */
    uint64_t requested_bytes;
    /* Added to live blocks by alignment. */
    uint64_t padding_bytes;
    /* Freed, and waiting for queued work or for a graph to be destroyed. */
    uint64_t pending_bytes;
    /* Ready for reuse, by every stream or by the one that freed it. */
    uint64_t idle_bytes;
    /* The most held since the process began or the device was last trimmed. */
    uint64_t peak_held_bytes;
    uint64_t live_blocks;
    /* Since the process began: driver calls that take, map, unmap or return memory, */
    uint64_t driver_calls;
    /* events recorded to learn when freed memory is safe, */
    uint64_t fences;
    /* and idle pages mapped at a new address. */
    uint64_t page_moves;
} millpond_stats;

/*
 * Reads the accounts of a device, their sum for MILLPOND_ALL_DEVICES, or those of MILLPOND_HOST.
 * Set stats->size first.
 */
MILLPOND_API millpond_status millpond_get_stats(int device, millpond_stats *stats);

/* What one allocation takes from the device, given those before it. */
typedef struct millpond_cost {
    /* sizeof(millpond_cost) */
    size_t size;
    /* The request with its padding, which is the same under both allocators. */
    uint64_t padded_bytes;
    /* Under cudaMalloc: the fall in free memory, */
    uint64_t driver_bytes;
    /* the index of the request that opened its block, which may be its own, */
    uint64_t driver_block;
    /* and the room in that block that later requests can use. */
    uint64_t driver_room_bytes;
    /* Under Millpond: the fall in free memory, and what the pool then has idle. */
    uint64_t pool_bytes;
    uint64_t pool_idle_bytes;
} millpond_cost;

/*
 * Predicts the costs of `count` allocations made in turn, with no free, in a fresh context or on
 * one stream of a fresh pool with default options. It needs no GPU, and assumes one with virtual
 * memory and at least 4 GiB. For a pitched block give rows times pitch, which is the row rounded up
 * to 512 bytes. Set costs[0].size first.
 */
MILLPOND_API millpond_status millpond_predict_costs(const size_t *bytes, size_t count,
                                                    millpond_cost *costs);

/*
 * Called on the allocating thread, with no lock held, before a request for `bytes` fails on a
 * device or on MILLPOND_HOST. `attempt` counts from 1. Free something and return nonzero to try
 * again, or return 0 to let the request fail. It may call Millpond, and an allocation inside it
 * does not call it again.
 */
typedef int (*millpond_out_of_memory_callback)(int device, size_t bytes, unsigned attempt,
                                               void *user_data);

/* Sets the process's one callback; NULL removes it. */
MILLPOND_API millpond_status
millpond_set_out_of_memory_callback(millpond_out_of_memory_callback callback, void *user_data);

/*
 * Records Millpond's blocks and copies in a file from now until the process ends, as
 * MILLPOND_RECORD does. Call it before the first allocation. It fails with
 * MILLPOND_ERROR_UNSUPPORTED if a pool holds memory or the process is being recorded already.
 */
MILLPOND_API millpond_status millpond_record(const char *path);

/*
 * Labels the calling thread's allocations from now on, in a recording: Millpond's own, and under
 * `millpond explain` all others too. NULL or "" ends that. The text is copied. Without a recording
 * it does nothing.
 */
MILLPOND_API millpond_status millpond_set_tag(const char *tag);

/* The cause of this thread's latest failure, or "". Valid until the thread's next failure. */
MILLPOND_API const char *millpond_last_error(void);

/* The exported functions take stream 0 as the legacy stream. Only this header can know better. */
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
static inline millpond_stream millpond_per_thread_(millpond_stream stream)
{
    return stream ? stream : (millpond_stream)(intptr_t)2; /* NOLINT(performance-no-int-to-ptr) */
}

static inline millpond_status millpond_malloc_per_thread_(void **ptr, size_t bytes,
                                                          millpond_stream stream)
{
    return millpond_malloc(ptr, bytes, millpond_per_thread_(stream));
}

static inline millpond_status millpond_malloc_pitch_per_thread_(void **ptr, size_t *pitch,
                                                                size_t row_bytes, size_t rows,
                                                                millpond_stream stream)
{
    return millpond_malloc_pitch(ptr, pitch, row_bytes, rows, millpond_per_thread_(stream));
}

static inline millpond_status millpond_free_per_thread_(void *ptr, millpond_stream stream)
{
    return millpond_free(ptr, millpond_per_thread_(stream));
}

static inline millpond_status millpond_host_free_per_thread_(void *ptr, millpond_stream stream)
{
    return millpond_host_free(ptr, millpond_per_thread_(stream));
}

static inline millpond_status millpond_upload_per_thread_(void *device, const void *host,
                                                          size_t bytes, millpond_stream stream)
{
    return millpond_upload(device, host, bytes, millpond_per_thread_(stream));
}

static inline millpond_status millpond_download_per_thread_(void *host, const void *device,
                                                            size_t bytes, millpond_stream stream)
{
    return millpond_download(host, device, bytes, millpond_per_thread_(stream));
}

static inline millpond_status millpond_upload_2d_per_thread_(void *device, size_t device_pitch,
                                                             const void *host, size_t host_pitch,
                                                             size_t row_bytes, size_t rows,
                                                             millpond_stream stream)
{
    return millpond_upload_2d(device, device_pitch, host, host_pitch, row_bytes, rows,
                              millpond_per_thread_(stream));
}

static inline millpond_status millpond_download_2d_per_thread_(void *host, size_t host_pitch,
                                                               const void *device,
                                                               size_t device_pitch,
                                                               size_t row_bytes, size_t rows,
                                                               millpond_stream stream)
{
    return millpond_download_2d(host, host_pitch, device, device_pitch, row_bytes, rows,
                                millpond_per_thread_(stream));
}

#define millpond_malloc millpond_malloc_per_thread_
#define millpond_malloc_pitch millpond_malloc_pitch_per_thread_
#define millpond_free millpond_free_per_thread_
#define millpond_host_free millpond_host_free_per_thread_
#define millpond_upload millpond_upload_per_thread_
#define millpond_download millpond_download_per_thread_
#define millpond_upload_2d millpond_upload_2d_per_thread_
#define millpond_download_2d millpond_download_2d_per_thread_
#endif

#ifdef __cplusplus
}
#endif

#endif
