/*
 * The group that shows what bounds a staged copy. Its two halves, the threads' and the bus's, are
 * timed alone and then at once, with neither waiting for the other. The threads are a second copy
 * of the library's own.
 */
#include <stdio.h>

#include "copy.h"
#include "copy/crew.h"
#include "groups.h"
#include "host/staging.h"
#include "os/os.h"
#include "os/processors.h"
#include "os/size.h"

enum {
    TRANSFER_BYTES = 256 << 20,
    /* As in the library, the chunks take turns in the thirds of a buffer. */
    SLOTS = 3
};

struct halves {
    struct mp_transfer transfer;
    CUstream stream;
    unsigned helpers;
    char *buffer;
    size_t slot_bytes;
};

static void queue_on_bus(const struct halves *halves, const struct mp_chunk *chunk)
{
    CUdeviceptr device = halves->transfer.device + chunk->start;
    if (halves->transfer.direction == MP_UPLOAD)
        require_driver(mp_cuda.copy_to_device(device, chunk->buffer, chunk->bytes, halves->stream));
    else
        require_driver(mp_cuda.copy_to_host(chunk->buffer, device, chunk->bytes, halves->stream));
}

/* Nobody reads the result, so the halves may meet in a slot. */
static double time_halves(const struct halves *halves, bool with_threads, bool with_bus)
{
    size_t bytes = mp_transfer_bytes(&halves->transfer);
    uint64_t start = mp_os_nanoseconds();
    for (size_t i = 0, done = 0; done < bytes; i++, done += halves->slot_bytes) {
        struct mp_chunk chunk = {&halves->transfer, done, mp_min(halves->slot_bytes, bytes - done),
                                 halves->buffer + i % SLOTS * halves->slot_bytes};
        if (with_bus)
            queue_on_bus(halves, &chunk);
        chunk.buffer = halves->buffer + (i + 1) % SLOTS * halves->slot_bytes;
        if (with_threads)
            mp_crew_copy(&chunk, halves->helpers);
    }
    require_driver(mp_cuda.stream_synchronize(halves->stream));
    return microseconds_since(start);
}

static double time_threads(const void *subject)
{
    return time_halves(subject, true, false);
}

static double time_bus(const void *subject)
{
    return time_halves(subject, false, true);
}

static double time_both(const void *subject)
{
    return time_halves(subject, true, true);
}

static void run_row(const struct settings *settings, const char *label, const struct halves *halves)
{
    static const rival rivals[MOST_RIVALS] = {time_threads, time_bus, time_both};
    double times[MOST_RIVALS];
    race(settings, halves, rivals, MOST_RIVALS, times);
    printf("%-10s", label);
    for (int i = 0; i < MOST_RIVALS; i++)
        printf("%10.1f", (double)mp_transfer_bytes(&halves->transfer) / times[i] / 1000);
    putchar('\n');
}

int run_floor(const struct settings *settings, CUstream stream)
{
    millpond_options options = {.size = sizeof options};
    require_ok(millpond_get_options(MILLPOND_HOST, &options));
    unsigned threads = (unsigned)mp_min((unsigned)options.copy_threads, mp_os_processors());
    size_t bytes = mp_min(TRANSFER_BYTES, settings->largest_bytes);
    size_t buffer_bytes = mp_min(threads * MP_BUFFER_PER_THREAD, MP_LARGEST_STAGING);
    struct buffers buffers = buffers_create(bytes, stream);
    void *buffer = NULL;
    require_ok(millpond_host_malloc(&buffer, buffer_bytes, MILLPOND_HOST_READ_WRITE));
    struct halves halves = {
        .transfer = {MP_UPLOAD, (char *)buffers.pageable, buffers.device, bytes, bytes, bytes, 1},
        .stream = stream,
        .helpers = threads - 1,
        .buffer = buffer,
        .slot_bytes = buffer_bytes / SLOTS};

    printf("\nThe halves of a staged copy of %s with %u threads, in GB/s\n",
           mp_size_format(bytes).text, threads);
    printf("%-10s%10s%10s%10s\n", "", "threads", "bus", "at once");
    run_row(settings, "up", &halves);
    halves.transfer.direction = MP_DOWNLOAD;
    run_row(settings, "down", &halves);

    require_ok(millpond_host_free(buffer, stream));
    buffers_destroy(&buffers);
    return 0;
}
