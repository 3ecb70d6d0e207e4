#include "support.h"

void set_host_options(millpond_options options)
{
    options.size = sizeof options;
    expect_ok(millpond_set_options(MILLPOND_HOST, &options));
}

unsigned char *host_new(size_t bytes, millpond_host_use use)
{
    void *ptr = NULL;
    expect_ok(millpond_host_malloc(&ptr, bytes, use));
    expect(ptr && (uintptr_t)ptr % 512 == 0, "%p is not aligned", ptr);
    return ptr;
}

unsigned char *host_new_pinned(size_t bytes)
{
    return host_new(bytes, MILLPOND_HOST_ZERO_COPY);
}

unsigned char *pageable_new(size_t bytes)
{
    unsigned char *memory = malloc(bytes);
    expect(memory, "cannot allocate %zu bytes", bytes);
    return memory;
}

/* A prime period is quick to make, and shows a piece that has landed in another's place. */
void fill_randomly(unsigned char *bytes, size_t count, uint64_t *seed)
{
    size_t filled = mp_min(count, 4093);
    for (size_t i = 0; i < filled; i++)
        bytes[i] = (unsigned char)random_below(seed, 256);
    for (; filled < count; filled *= 2)
        memcpy(bytes + filled, bytes, mp_min(filled, count - filled));
}

bool all_equal(const unsigned char *bytes, size_t count, unsigned char value)
{
    return bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0;
}

void device_write(void *device, const void *host, size_t bytes, CUstream stream)
{
    expect_cuda(mp_cuda.copy_to_device(address_of(device), host, bytes, stream));
    stream_finish(stream);
}

void device_read(void *host, const void *device, size_t bytes, CUstream stream)
{
    expect_cuda(mp_cuda.copy_to_host(host, address_of(device), bytes, stream));
    stream_finish(stream);
}

bool device_holds(const void *device, size_t bytes, unsigned char value, CUstream stream)
{
    unsigned char *copy = pageable_new(bytes);
    device_read(copy, device, bytes, stream);
    bool holds = all_equal(copy, bytes, value);
    free(copy);
    return holds;
}
