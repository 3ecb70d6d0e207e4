/* The report's words. */
#include "report/report.h"

const struct mp_term mp_row_terms[MP_ROWS] = {
    {"requested", "Requested", "What the program had asked for and not yet freed."},
    {"rounding", "Rounding",
     "Added to requests by alignment, pitch and the driver's blocks of 2 MiB."},
    {"pending", "Pending", "Freed to Millpond's pool, and waiting for queued work to finish."},
    {"idle", "Idle", "Kept for reuse by Millpond or by the driver's own pools."},
    {"context", "Context and code",
     "What the driver took when it made contexts, streams and graphs, and loaded kernels."},
    {"other_processes", "Other processes", "In use by other programs on the same device."},
    {"unexplained", "Unexplained", "What the driver shows beyond all the other rows."},
};

const struct mp_term mp_cause_terms[MP_CAUSES] = {
    {"own_run", "The kernel's own run", "The awaited kernel was running."},
    {"own_stream", "Earlier work in its stream", "A stream runs its work in order."},
    {"event", "An awaited event", "The stream was told to wait for another stream's work."},
    {"legacy_stream", "The legacy default stream",
     "Stream 0 and every blocking stream wait for each other's earlier work."},
    {"busy_gpu", "Another stream filling the GPU",
     "The kernel was free to start, but other kernels left it no room."},
    {"other_process", "Another process", "Processes take turns on a GPU, in time slices."},
    {"loading", "Lazy module loading",
     "The driver loads a kernel at its first use, and only after the work already queued."},
    {"full_queue", "A full launch queue", "A launch waits while too much work is queued."},
    {"recording", "Recording", "The kernel tracer's own work, which a plain run does not have."},
    {"unexplained", "Unexplained",
     "Launch latency, host functions, and whatever else the recording does not show."},
    {"allocating", "Allocating and freeing", "The time of those calls, less any wait for the GPU."},
    {"waiting_frees", "Frees waiting for the GPU",
     "cudaFree and cudaFreeHost wait for the work of every stream."},
    {"pageable_copies", "Pageable copies",
     "The driver copies ordinary host memory through a pinned buffer, on one thread."},
    {"ragged_copies", "Narrow 2D copies",
     "The driver is slow with pageable rows that are not whole cache lines."},
};

const struct mp_term mp_memory_terms[MP_MEMORY_KINDS] = {
    {"plain", "plain", "Device memory from cudaMalloc."},
    {"pitched", "pitched", "Device memory from cudaMallocPitch."},
    {"managed", "managed", "From cudaMallocManaged. It moves between host and device."},
    {"array", "array", "A CUDA array, for textures and surfaces."},
    {"driver_pool", "driver pool", "Device memory from cudaMallocAsync."},
    {"virtual", "virtual", "Physical memory from cuMemCreate."},
    {"millpond", "Millpond", "Device memory from millpond_malloc."},
    {"pinned", "pinned", "Host memory from cudaMallocHost or cudaHostAlloc."},
    {"registered", "registered", "Host memory pinned by cudaHostRegister."},
    {"millpond_host", "Millpond host", "Host memory from millpond_host_malloc."},
};
