/* Pageable copies in every form, for `--fast-copy`. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

#define BYTES (5 * MIB)

static unsigned char *host;
static CUdeviceptr device;

static long long digest(void)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < BYTES; i += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, host + i, sizeof word);
        sum = (sum ^ word) * 0x100000001B3U;
    }
    return (long long)(sum >> 1);
}

static void scramble(void)
{
    static uint64_t seed;
    size_t filled = 4093;
    for (size_t i = 0; i < filled; i++)
        host[i] = (unsigned char)random_below(&seed, 256);
    for (; filled < BYTES; filled *= 2)
        memcpy(host + filled, host, filled < BYTES - filled ? filled : BYTES - filled);
}

static void start(void)
{
    host = malloc(BYTES);
    EXPECT(host);
    device = allocate(BYTES);
    scramble();
    OK(cuda.cuMemcpyHtoD(device, host, BYTES));
    OK(cuda.cuCtxSynchronize());
}

static void copy_flat(void)
{
    size_t bytes = 3 * MIB + 1;
    scramble();
    OK(cuda.cuMemcpyHtoDAsync(device + 1, host + 2, bytes, stream));
    scramble();
    OK(cuda.cuMemcpyAsync(device + MIB, (uintptr_t)host, 2 * MIB, stream));
    scramble();
    OK(cuda.cuMemcpyDtoHAsync(host + 3, device, bytes, stream));
    SHOW(digest());
    OK(cuda.cuMemcpy(device + 5, (uintptr_t)host + MIB, bytes));
    OK(cuda.cuMemcpy((uintptr_t)host, device, bytes));
    OK(cuda.cuMemcpy((uintptr_t)host + 3 * MIB, (uintptr_t)host, 2 * MIB));
    OK(cuda.cuMemcpy(device + 3 * MIB, device, 2 * MIB));
    SHOW(digest());
    OK(cuda.cuMemcpyDtoH(host, device, BYTES));
    SHOW(digest());
}

static CUresult copy_region(const CUDA_MEMCPY2D *copy, int form)
{
    if (form == 2)
        return cuda.cuMemcpy2DAsync(copy, NULL);
    return form ? cuda.cuMemcpy2D(copy) : cuda.cuMemcpy2DUnaligned(copy);
}

/* Both pointers of a side are set, and its type picks one. */
static void copy_regions(int form, CUmemorytype host_type, CUmemorytype device_type)
{
    CUDA_MEMCPY2D up = {3,  2,  host_type,   host, (uintptr_t)host, NULL, 1001,
                        7,  5,  device_type, NULL, device,          NULL, 1024,
                        99, 300};
    CUDA_MEMCPY2D down = {1,         4,    device_type,     NULL, device, NULL, 1024, 9, 6,
                          host_type, host, (uintptr_t)host, NULL, 777,    130,  310};
    scramble();
    SHOW(copy_region(&up, form));
    scramble();
    SHOW(copy_region(&down, form));
    SHOW(digest());
    down.dstPitch = 129;
    SHOW(copy_region(&down, form));
    SHOW(digest());
}

static void write_source(void *value)
{
    memset(host, *(int *)value, BYTES);
}

static void keep_the_order(void)
{
    int value = 41;
    queue_slow_work(NULL);
    OK(cuda.cuLaunchHostFunc(NULL, write_source, &value));
    OK(cuda.cuMemcpyHtoD(device, host, BYTES));
    memset(host, 0, BYTES);
    EXPECT(read_byte(device, NULL) == 41 && read_byte(device + BYTES - 1, NULL) == 41);

    _Atomic uint32_t *gate = close_gate(stream);
    OK(cuda.cuMemcpyHtoDAsync(device, memset(host, 42, 2 * MIB), 2 * MIB, stream));
    memset(host, 0, 2 * MIB);
    atomic_store(gate, 1);
    queue_slow_work(stream);
    OK(cuda.cuMemsetD8Async(device + MIB, 43, MIB, stream));
    OK(cuda.cuMemcpyDtoHAsync(host, device, BYTES, stream));
    EXPECT(host[0] == 42 && host[MIB] == 43 && host[2 * MIB] == 41);
}

void play_copies(void)
{
    start();
    copy_flat();
    for (int form = 0; form < 3; form++) {
        copy_regions(form, CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE);
        copy_regions(form, CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED);
    }
    keep_the_order();

    OK(cuda.cuCtxSetCurrent(NULL));
    SHOW(cuda.cuMemcpyHtoD(device, host, BYTES));
    OK(cuda.cuDevicePrimaryCtxReset(0));
    enter_device(0);
    stream = new_stream();
    free(host);
    start();
    copy_flat();
    free(host);
}
