// A kernel with a bug: it writes one element past the end of a block, into the block that follows.
// MILLPOND_CHECK=1 reveals that, and lets compute-sanitizer name the kernel's line.
#include "common.cuh"

#include <millpond.h>

namespace
{

constexpr int count = 1024;

__global__ void number(int *values, int last)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index <= last)
        values[index] = index;
}

void check_status(millpond_status status, const char *call)
{
    if (status != MILLPOND_OK)
        fail(call, millpond_last_error());
}

} // namespace

int main()
{
    void *first = nullptr;
    void *second = nullptr;
    CHECK(millpond_malloc(&first, count * sizeof(int), nullptr));
    CHECK(millpond_malloc(&second, count * sizeof(int), nullptr));
    number<<<count / 256 + 1, 256>>>(static_cast<int *>(first), count);
    CHECK(cudaDeviceSynchronize());
    CHECK(millpond_free(first, nullptr));
    CHECK(millpond_free(second, nullptr));
    return 0;
}
