// A resource in a file that has chosen the per-thread default stream, beside one that has not.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM 1

#include <millpond/memory_resource.hpp>

#include "support.h"

TEST(a_resource_takes_stream_zero_as_the_per_thread_stream_where_that_was_chosen)
{
    const cuda::stream_ref zero(cudaStream_t{});
    millpond::device_memory_resource resource;
    resource.deallocate(zero, resource.allocate(zero, 100), 100);
    expect_equal(allocated_on(), PER_THREAD_STREAM);
    expect_equal(freed_on(), PER_THREAD_STREAM);
}
