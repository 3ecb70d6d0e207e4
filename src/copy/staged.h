/*
 * A pageable copy through a pinned buffer. The calling thread makes every driver call, on the
 * caller's own stream, so the copy is ordered as any other.
 */
#ifndef MILLPOND_COPY_STAGED_H
#define MILLPOND_COPY_STAGED_H

#include "copy/transfer.h"
#include "order/stream.h"
#include "os/size.h"

/* Below both of these the driver is as fast. */
#define MP_LEAST_STAGED_BYTES (2 * MP_MIB)
#define MP_FEWEST_STAGED_ROWS 32

/* Packed rows are slow only from an address that `malloc` would not give. */
#define MP_PACKED_ALIGNMENT 16

/*
 * Whether there are many rows that the driver would write as parts of cache lines, which takes it
 * up to 0.4 µs each. It packs an upload's rows, so there only their length counts.
 */
static inline bool mp_has_ragged_rows(const struct mp_transfer *transfer)
{
    size_t edges = transfer->row_bytes;
    uintptr_t start = (uintptr_t)transfer->host;
    if (transfer->host_pitch == transfer->row_bytes)
        start %= MP_PACKED_ALIGNMENT;
    if (transfer->direction == MP_DOWNLOAD)
        edges |= start | transfer->host_pitch;
    return transfer->rows >= MP_FEWEST_STAGED_ROWS && edges % MP_CACHE_LINE != 0;
}

/* By the shape alone. Only such a transfer is worth a closer look. */
static inline bool mp_might_stage(const struct mp_transfer *transfer)
{
    return mp_has_ragged_rows(transfer) || mp_transfer_bytes(transfer) >= MP_LEAST_STAGED_BYTES;
}

/*
 * Makes a transfer from or to pageable memory on an entered stream that is not capturing, and is
 * done with that memory on return. An upload that fits its buffer does not wait for the stream.
 * False means that nothing was done, because the driver is as fast or should judge the transfer,
 * or because no buffer is free.
 */
bool mp_stage(const struct mp_transfer *transfer, const struct mp_stream *stream, CUresult *result);

#endif
