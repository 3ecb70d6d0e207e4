#include "copy.h"

#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "os/os.h"
#include "os/size.h"

enum {
    /* What a destination holds before a check, and how far past the copy it must still do so. */
    BLANK = 0xa5,
    GUARD_BYTES = 64
};

/* The library makes no synchronous copies, so its table of driver calls lacks these. */
static CUresult (*upload_now)(CUdeviceptr device, const void *host, size_t bytes);
static CUresult (*download_now)(void *host, CUdeviceptr device, size_t bytes);
static CUresult (*copy_2d_now)(const CUDA_MEMCPY2D *shape);

static void find_synchronous_calls(void)
{
    if (!device_find_call("cuMemcpyHtoD_v2", &upload_now) ||
        !device_find_call("cuMemcpyDtoH_v2", &download_now) ||
        !device_find_call("cuMemcpy2DUnaligned_v2", &copy_2d_now))
        require("this driver has no synchronous copies");
}

static void write_pattern(unsigned char *pattern, size_t bytes)
{
    for (size_t offset = 0; offset + sizeof(uint64_t) <= bytes; offset += sizeof(uint64_t)) {
        uint64_t word = (offset + 1) * 0x9e3779b97f4a7c15U;
        word ^= word >> 32;
        memcpy(pattern + offset, &word, sizeof word);
    }
}

struct buffers buffers_create(size_t bytes, CUstream stream)
{
    find_synchronous_calls();
    bytes = mp_round_up(bytes, PAGE_BYTES) + PAGE_BYTES;
    struct buffers buffers = {
        .stream = stream,
        .pattern = malloc(bytes),
        .pageable_allocation = malloc(bytes + PAGE_BYTES),
    };
    require(buffers.pattern && buffers.pageable_allocation ? NULL : "out of host memory");
    require_driver(mp_cuda.mem_alloc(&buffers.device, bytes));
    buffers.pageable = (void *)mp_round_up((uintptr_t)buffers.pageable_allocation, PAGE_BYTES);
    write_pattern(buffers.pattern, bytes);
    write_pattern(buffers.pageable, bytes);
    return buffers;
}

void buffers_destroy(const struct buffers *buffers)
{
    require_driver(mp_cuda.mem_free(buffers->device));
    free(buffers->pageable_allocation);
    free(buffers->pattern);
}

static CUDA_MEMCPY2D driver_shape(const struct copy *copy)
{
    bool up = copy->direction == UP;
    /* Of each side's two addresses, the driver reads the one that the memory type names. */
    return (CUDA_MEMCPY2D){
        .srcMemoryType = up ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .srcHost = copy->driver_host,
        .srcDevice = copy->buffers->device,
        .srcPitch = up ? copy->host_pitch : copy->device_pitch,
        .dstMemoryType = up ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
        .dstHost = copy->driver_host,
        .dstDevice = copy->buffers->device,
        .dstPitch = up ? copy->device_pitch : copy->host_pitch,
        .WidthInBytes = copy->row_bytes,
        .Height = copy->rows,
    };
}

static CUresult call_synchronous(const struct copy *copy)
{
    if (copy->rows > 1) {
        CUDA_MEMCPY2D shape = driver_shape(copy);
        return copy_2d_now(&shape);
    }
    if (copy->direction == UP)
        return upload_now(copy->buffers->device, copy->driver_host, copy->row_bytes);
    return download_now(copy->driver_host, copy->buffers->device, copy->row_bytes);
}

static CUresult call_asynchronous(const struct copy *copy)
{
    CUdeviceptr device = copy->buffers->device;
    CUstream stream = copy->buffers->stream;
    if (copy->rows > 1) {
        CUDA_MEMCPY2D shape = driver_shape(copy);
        return mp_cuda.copy_2d(&shape, stream);
    }
    if (copy->direction == UP)
        return mp_cuda.copy_to_device(device, copy->driver_host, copy->row_bytes, stream);
    return mp_cuda.copy_to_host(copy->driver_host, device, copy->row_bytes, stream);
}

static millpond_status call_millpond(const struct copy *copy)
{
    void *host = copy->millpond_host;
    void *device = (void *)(uintptr_t)copy->buffers->device;
    CUstream stream = copy->buffers->stream;
    if (copy->rows == 1 && copy->direction == UP)
        return millpond_upload(device, host, copy->row_bytes, stream);
    if (copy->rows == 1)
        return millpond_download(host, device, copy->row_bytes, stream);
    if (copy->direction == UP)
        return millpond_upload_2d(device, copy->device_pitch, host, copy->host_pitch,
                                  copy->row_bytes, copy->rows, stream);
    return millpond_download_2d(host, copy->host_pitch, device, copy->device_pitch, copy->row_bytes,
                                copy->rows, stream);
}

/* Even a synchronous upload may return before its bytes have landed. */
static double time_synchronous(const void *subject)
{
    uint64_t start = mp_os_nanoseconds();
    require_driver(call_synchronous(subject));
    require_driver(mp_cuda.stream_synchronize(CU_STREAM_LEGACY));
    return microseconds_since(start);
}

static double time_asynchronous(const void *subject)
{
    const struct copy *copy = subject;
    uint64_t start = mp_os_nanoseconds();
    require_driver(call_asynchronous(copy));
    require_driver(mp_cuda.stream_synchronize(copy->buffers->stream));
    return microseconds_since(start);
}

static double time_millpond(const void *subject)
{
    const struct copy *copy = subject;
    uint64_t start = mp_os_nanoseconds();
    require_ok(call_millpond(copy));
    require_driver(mp_cuda.stream_synchronize(copy->buffers->stream));
    return microseconds_since(start);
}

void copy_time(const struct copy *copy, const struct settings *settings, double times[FORM_COUNT])
{
    static const rival rivals[MOST_RIVALS] = {
        [SYNCHRONOUS] = time_synchronous,
        [ASYNCHRONOUS] = time_asynchronous,
        [MILLPOND] = time_millpond,
    };
    race(settings, copy, rivals, FORM_COUNT, times);
}

static bool is_blank(const unsigned char *bytes, size_t count)
{
    return count == 0 || (bytes[0] == BLANK && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static bool holds_pattern(const struct copy *copy, const unsigned char *destination, size_t pitch,
                          size_t source_pitch)
{
    for (size_t row = 0; row < copy->rows; row++) {
        const unsigned char *copied = destination + row * pitch;
        if (memcmp(copied, copy->buffers->pattern + row * source_pitch, copy->row_bytes) != 0 ||
            !is_blank(copied + copy->row_bytes, pitch - copy->row_bytes))
            return false;
    }
    return is_blank(destination + copy->rows * pitch, GUARD_BYTES);
}

static bool upload_is_right(const struct copy *copy)
{
    const struct buffers *buffers = copy->buffers;
    size_t checked_bytes = copy->rows * copy->device_pitch + GUARD_BYTES;
    memcpy(copy->millpond_host, buffers->pattern, copy->rows * copy->host_pitch + GUARD_BYTES);
    require_driver(mp_cuda.memset_8(buffers->device, BLANK, checked_bytes, buffers->stream));
    time_millpond(copy);
    require_driver(download_now(buffers->pageable, buffers->device, checked_bytes));
    return holds_pattern(copy, buffers->pageable, copy->device_pitch, copy->host_pitch);
}

static bool download_is_right(const struct copy *copy)
{
    const struct buffers *buffers = copy->buffers;
    size_t source_bytes = copy->rows * copy->device_pitch + GUARD_BYTES;
    memset(copy->millpond_host, BLANK, copy->rows * copy->host_pitch + GUARD_BYTES);
    require_driver(
        mp_cuda.copy_to_device(buffers->device, buffers->pattern, source_bytes, buffers->stream));
    time_millpond(copy);
    return holds_pattern(copy, copy->millpond_host, copy->host_pitch, copy->device_pitch);
}

bool copy_is_right(const struct copy *copy)
{
    return copy->direction == UP ? upload_is_right(copy) : download_is_right(copy);
}
