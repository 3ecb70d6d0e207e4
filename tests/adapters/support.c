#include "support.h"

#include "support/suite.h"

#define CHURNED_BLOCKS 4

millpond_stream new_stream(void)
{
    return stream_new();
}

void delete_stream(millpond_stream stream)
{
    stream_delete(stream);
}

void use_slowly(void *memory, size_t bytes, millpond_stream stream)
{
    struct block block = {.ptr = memory, .bytes = bytes};
    block_use_slowly(&block, stream);
}

void upload_slowly(void *device, const void *host, size_t bytes, millpond_stream stream)
{
    gate_hold(stream);
    expect_cuda(mp_cuda.copy_to_device(address_of(device), host, bytes, stream));
}

void finish_work(void)
{
    settle();
    expect_cuda(mp_cuda.context_synchronize());
    expect_sound();
}

void churn(size_t bytes)
{
    CUstream stream = stream_new();
    struct block blocks[CHURNED_BLOCKS];
    for (size_t i = 0; i < COUNT(blocks); i++) {
        blocks[i] = block_new(bytes, stream);
        block_fill(&blocks[i], stream);
        block_check(&blocks[i], stream);
    }
    for (size_t i = 0; i < COUNT(blocks); i++)
        block_free(blocks[i], stream);
    stream_delete(stream);
}

bool is_pinned(const void *memory)
{
    unsigned flags = 0;
    return mp_cuda.host_get_flags(&flags, (void *)memory) == CUDA_SUCCESS;
}

void run_on_thread(void (*body)(void *), void *argument)
{
    thread_run(primary_context, body, argument);
}
