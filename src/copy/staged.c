/*
 * While the bus moves one chunk, the crew fills or empties another. Chunks double at the start and
 * halve at the end, since one side has nothing to do during the first and the last.
 */
#include "copy/staged.h"

#include "copy/crew.h"
#include "host/pools.h"
#include "host/staging.h"
#include "os/processors.h"

#define SLOTS 3
#define SMALLEST_CHUNK (256 * MP_KIB)
/* No chunk is a smaller part of its transfer than this. */
#define MOST_CHUNKS 128

/* A thread that has to be woken is worth that for this many bytes. */
#define BYTES_PER_THREAD (512 * MP_KIB)
/* A ragged row costs as much as this many more bytes. */
#define ROW_SURCHARGE 128

/* To read an uncached buffer is slower than the driver's copy, unless that goes row by row. */
#define WIDEST_UNCACHED_ROW 512

struct slot {
    struct mp_chunk chunk;
    struct mp_event *event;
};

struct pipeline {
    const struct mp_transfer *transfer;
    const struct mp_stream *stream;
    unsigned helpers;
    struct mp_staging staging;
    /* The chunks that have been cut, and their bytes. */
    size_t chunk_count;
    size_t cut_bytes;
    struct slot slots[SLOTS];
};

static size_t bytes_left(const struct pipeline *pipeline)
{
    return mp_transfer_bytes(pipeline->transfer) - pipeline->cut_bytes;
}

/* If it does not, its chunks take turns in the buffer's thirds. */
static bool fits_buffer(const struct pipeline *pipeline)
{
    return mp_transfer_bytes(pipeline->transfer) <= pipeline->staging.bytes;
}

static size_t slot_bytes(const struct pipeline *pipeline)
{
    return mp_round_down(pipeline->staging.bytes / SLOTS, MP_ALIGNMENT);
}

/* A chunk is whole rows, or part of one. */
static size_t next_chunk_bytes(const struct pipeline *pipeline)
{
    const struct mp_transfer *transfer = pipeline->transfer;
    size_t left = bytes_left(pipeline);
    size_t least = mp_max(SMALLEST_CHUNK, mp_transfer_bytes(transfer) / MOST_CHUNKS);
    size_t bytes = mp_round_down(mp_max(least, mp_min(pipeline->cut_bytes, left / 2)), MP_KIB);
    if (left < bytes + least / 2)
        bytes = left;
    if (!fits_buffer(pipeline))
        bytes = mp_min(bytes, slot_bytes(pipeline));
    size_t column = pipeline->cut_bytes % transfer->row_bytes;
    if (column > 0 || bytes < transfer->row_bytes)
        return mp_min(bytes, transfer->row_bytes - column);
    return mp_round_down(bytes, transfer->row_bytes);
}

static struct slot *cut_chunk(struct pipeline *pipeline)
{
    size_t index = pipeline->chunk_count++ % SLOTS;
    size_t offset = fits_buffer(pipeline) ? pipeline->cut_bytes : index * slot_bytes(pipeline);
    struct slot *slot = &pipeline->slots[index];
    slot->chunk = (struct mp_chunk){.transfer = pipeline->transfer,
                                    .start = pipeline->cut_bytes,
                                    .bytes = next_chunk_bytes(pipeline),
                                    .buffer = pipeline->staging.memory + offset};
    pipeline->cut_bytes += slot->chunk.bytes;
    return slot;
}

/* Queues the copy between a chunk's buffer and the device. */
static CUresult submit(const struct pipeline *pipeline, const struct mp_chunk *chunk)
{
    struct mp_transfer part = *chunk->transfer;
    part.device +=
        chunk->start / part.row_bytes * part.device_pitch + chunk->start % part.row_bytes;
    part.host = chunk->buffer;
    bool is_flat = chunk->bytes <= part.row_bytes || part.device_pitch == part.row_bytes;
    part.row_bytes = is_flat ? chunk->bytes : part.row_bytes;
    part.rows = chunk->bytes / part.row_bytes;
    part.host_pitch = part.row_bytes;
    return mp_transfer_submit(&part, pipeline->stream->handle);
}

static CUresult mark(const struct pipeline *pipeline, struct slot *slot)
{
    const struct mp_stream *stream = pipeline->stream;
    CUresult result = slot->event ? CUDA_SUCCESS : mp_event_take(stream->key.context, &slot->event);
    return result == CUDA_SUCCESS ? mp_cuda.event_record(slot->event->handle, stream->handle)
                                  : result;
}

static CUresult upload(struct pipeline *pipeline)
{
    CUresult result = CUDA_SUCCESS;
    while (result == CUDA_SUCCESS && bytes_left(pipeline) > 0) {
        struct slot *slot = cut_chunk(pipeline);
        if (slot->event)
            result = mp_cuda.event_synchronize(slot->event->handle);
        if (result != CUDA_SUCCESS)
            break;
        mp_crew_copy(&slot->chunk, pipeline->helpers);
        result = submit(pipeline, &slot->chunk);
        if (result == CUDA_SUCCESS && !fits_buffer(pipeline))
            result = mark(pipeline, slot);
    }
    return result;
}

static CUresult fill_free_slots(struct pipeline *pipeline, size_t chunks_emptied)
{
    CUresult result = CUDA_SUCCESS;
    while (result == CUDA_SUCCESS && bytes_left(pipeline) > 0 &&
           pipeline->chunk_count < chunks_emptied + SLOTS) {
        struct slot *slot = cut_chunk(pipeline);
        result = submit(pipeline, &slot->chunk);
        if (result == CUDA_SUCCESS)
            result = mark(pipeline, slot);
    }
    return result;
}

static CUresult download(struct pipeline *pipeline)
{
    for (size_t emptied = 0;; emptied++) {
        CUresult result = fill_free_slots(pipeline, emptied);
        if (result != CUDA_SUCCESS || emptied == pipeline->chunk_count)
            return result;
        const struct slot *slot = &pipeline->slots[emptied % SLOTS];
        result = mp_cuda.event_synchronize(slot->event->handle);
        if (result != CUDA_SUCCESS)
            return result;
        mp_crew_copy(&slot->chunk, pipeline->helpers);
    }
}

static unsigned helpers_for(const struct mp_transfer *transfer)
{
    uint64_t work = mp_transfer_bytes(transfer);
    if (mp_has_ragged_rows(transfer))
        work += transfer->rows * ROW_SURCHARGE;
    uint64_t threads = mp_min(work / BYTES_PER_THREAD, atomic_load(&mp_host.copy_threads));
    return threads > 1 ? (unsigned)mp_min(threads, mp_os_processors()) - 1 : 0;
}

/* For whole cache lines, one thread is no faster than the driver, which stages too. */
static bool is_worth_staging(const struct pipeline *pipeline)
{
    const struct mp_transfer *transfer = pipeline->transfer;
    bool is_ragged = mp_has_ragged_rows(transfer);
    if (!is_ragged && pipeline->helpers == 0)
        return false;
    return transfer->direction == MP_UPLOAD ||
           (is_ragged && transfer->row_bytes <= WIDEST_UNCACHED_ROW) ||
           !mp_host_may_have_trait(pipeline->stream->key.context, MP_TRAITS_UNCACHED);
}

bool mp_stage(const struct mp_transfer *transfer, const struct mp_stream *stream, CUresult *result)
{
    struct pipeline pipeline = {
        .transfer = transfer, .stream = stream, .helpers = helpers_for(transfer)};
    uint64_t buffer_bytes =
        mp_min((pipeline.helpers + 1) * MP_BUFFER_PER_THREAD, MP_LARGEST_STAGING);
    /* The driver refuses a bad transfer whole, where we would have done part of it. */
    if (!is_worth_staging(&pipeline) || !mp_transfer_fits_device(transfer) ||
        !mp_staging_take(&pipeline.staging, stream,
                         mp_min(mp_transfer_bytes(transfer), buffer_bytes)))
        return false;
    *result = transfer->direction == MP_UPLOAD ? upload(&pipeline) : download(&pipeline);
    bool has_finished = transfer->direction == MP_DOWNLOAD && *result == CUDA_SUCCESS;
    mp_staging_give_back(&pipeline.staging, has_finished ? NULL : stream);
    for (size_t i = 0; i < SLOTS; i++)
        mp_event_drop(pipeline.slots[i].event);
    return true;
}
