// A buffer in a file that has chosen the per-thread default stream, beside one that has not.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM 1

#include <millpond/buffer.hpp>

#include "support.h"

using Buffer = millpond::device_buffer<float>;

TEST(stream_zero_is_the_per_thread_stream_where_that_was_chosen)
{
    Buffer buffer(10, nullptr);
    expect_equal(allocated_on(), PER_THREAD_STREAM);
    buffer.reset();
    expect_equal(freed_on(), PER_THREAD_STREAM);
}

TEST(another_thread_does_not_free_on_its_own_per_thread_stream)
{
    Buffer buffer(1000, nullptr);
    use_slowly(buffer.data(), 4000, PER_THREAD_STREAM);
    on_another_thread([&] {
        buffer.reset();
        expect_equal(freed_on(), MILLPOND_ANY_STREAM);
    });
    churn(4000);
}
