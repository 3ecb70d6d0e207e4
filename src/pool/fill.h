/* Puts pages behind every gap of a plot: its own earlier pages, new ones, or idle ones moved. */
#ifndef MILLPOND_POOL_FILL_H
#define MILLPOND_POOL_FILL_H

#include "pool/plot.h"
#include "pool/room.h"

struct mp_filling {
    struct mp_plot_request request;
    struct mp_plot plot;
    /* How much more to grow before idle pages are moved instead. */
    uint64_t growth;
    struct mp_room *room;
};

/*
 * Fails with CUDA_ERROR_OUT_OF_MEMORY if there are not pages enough. The pages that it placed
 * before any failure stay there, idle.
 */
CUresult mp_fill(struct mp_filling *filling);

#endif
