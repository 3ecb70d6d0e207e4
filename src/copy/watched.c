#include "copy/watched.h"

#include "copy/staged.h"

static bool is_write_combined(void *host)
{
    unsigned flags = 0;
    return mp_cuda.host_get_flags(&flags, host) == CUDA_SUCCESS &&
           (flags & CU_MEMHOSTALLOC_WRITECOMBINED);
}

void mp_watch_transfer(struct mp_watch *watch, struct mp_transfer transfer, uint32_t flags)
{
    /* A copy that is captured does not happen now. */
    if (!watch->call.stream || mp_transfer_bytes(&transfer) == 0 ||
        mp_transfer_normalise(&transfer)) {
        mp_watch_end(watch);
        return;
    }
    bool is_download = transfer.direction == MP_DOWNLOAD;
    if (mp_is_pageable(transfer.host))
        flags |= MP_COPY_PAGEABLE | (mp_has_ragged_rows(&transfer) ? MP_COPY_RAGGED : 0);
    else if (is_download && is_write_combined(transfer.host))
        flags |= MP_COPY_WRITE_COMBINED;
    mp_watch_copy(watch, is_download ? MP_COPY_DOWNLOAD : MP_COPY_UPLOAD,
                  mp_transfer_bytes(&transfer), transfer.rows, flags);
}
