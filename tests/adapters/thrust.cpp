// millpond::thrust_allocator, as Thrust calls it. The emulator has no kernels, so these tests use
// Thrust's host back end and touch no element. examples/cuda/adapters/thrust.cu runs the kernels.
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP

#include <millpond/thrust.hpp>

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/memory.h>

#include <utility>

#include "support.h"

using Allocator = millpond::thrust_allocator<int>;
using Vector = thrust::device_vector<int, Allocator>;

static Vector vector_with_room(millpond_stream stream)
{
    Vector vector{Allocator(stream)};
    vector.reserve(1000);
    return vector;
}

TEST_AT_EACH_AGE(scratch_space_is_on_the_allocators_stream)
{
    millpond_stream stream = new_stream();
    const auto policy = thrust::device(millpond::thrust_allocator<>(stream));
    const auto scratch = thrust::get_temporary_buffer<double>(policy, 500);
    expect_equal(allocated_on(), stream);
    expect_equal(stats().requested_bytes, 4000);
    use_slowly(scratch.first.get(), 4000, stream);
    thrust::return_temporary_buffer(policy, scratch.first, scratch.second);
    expect_equal(freed_on(), stream);
    churn(4000);
}

TEST_AT_EACH_AGE(a_vector_without_a_stream_may_end_before_its_work)
{
    millpond_stream stream = new_stream();
    {
        Vector vector;
        vector.reserve(1000);
        expect_equal(allocated_on(), MILLPOND_ANY_STREAM);
        expect_equal(stats().requested_bytes, 4000);
        use_slowly(vector.data().get(), 4000, stream);
    }
    expect_equal(freed_on(), MILLPOND_ANY_STREAM);
    churn(4000);
}

TEST(a_vectors_block_keeps_its_stream_through_a_move_and_a_swap)
{
    millpond_stream first = new_stream();
    millpond_stream second = new_stream();
    {
        Vector kept = vector_with_room(first);
        Vector moved = vector_with_room(second);
        kept.swap(moved);
        kept = std::move(moved);
        expect_equal(freed_on(), second);
    }
    expect_equal(freed_on(), first);
}

TEST(allocators_are_equal_if_their_streams_are)
{
    const Allocator allocator(new_stream());
    const std::allocator_traits<Allocator>::rebind_alloc<char> rebound(allocator);
    assert_true(rebound == allocator);
    assert_true(allocator != Allocator());
    assert_true(Allocator(MILLPOND_ANY_STREAM) == Allocator());
}

TEST(thrust_passes_on_the_pools_message)
{
    set_limit(32 * MP_MIB);
    Vector vector;
    expect_to_throw<std::bad_alloc>("out of memory on device 0", [&] { vector.reserve(MP_GIB); });
    expect_to_throw<std::bad_alloc>("out of memory on device 0", [] {
        thrust::get_temporary_buffer<int>(thrust::device(Allocator()), MP_GIB);
    });
    expect_to_throw<std::bad_alloc>("overflow", [] { Allocator().allocate(SIZE_MAX / 4 + 2); });
}
