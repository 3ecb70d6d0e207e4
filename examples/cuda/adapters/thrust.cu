// Thrust's algorithms and vectors on Millpond. It exits with 1 at the first wrong result.
#include "checks.cuh"

#include <millpond/buffer.hpp>
#include <millpond/thrust.hpp>

#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

using Vector = thrust::device_vector<unsigned, millpond::thrust_allocator<unsigned>>;

constexpr unsigned key_count = 1 << 24;
constexpr size_t key_bytes = key_count * sizeof(unsigned);

// An odd factor permutes the numbers below a power of two.
struct ShuffledKey {
    __host__ __device__ unsigned operator()(unsigned index) const
    {
        return index * 0x9e3779b1 % key_count;
    }
};

static void sort_keys(unsigned *keys, cudaStream_t stream)
{
    const auto policy = thrust::cuda::par(millpond::thrust_allocator<>(stream)).on(stream);
    thrust::tabulate(policy, keys, keys + key_count, ShuffledKey());
    thrust::sort(policy, keys, keys + key_count);
    EXPECT(thrust::equal(policy, keys, keys + key_count, thrust::counting_iterator<unsigned>(0)));
}

static void scratch_space(cudaStream_t stream)
{
    millpond::device_buffer<unsigned> keys(key_count, stream);
    sort_keys(keys.data(), stream);
    const millpond_stats warm = device_stats();
    EXPECT(warm.held_bytes >= 2 * key_bytes && warm.requested_bytes == key_bytes);
    for (int round = 0; round < 10; round++)
        sort_keys(keys.data(), stream);
    // The checking mode keeps freed blocks in quarantine.
    EXPECT(std::getenv("MILLPOND_CHECK") || device_stats().driver_calls == warm.driver_calls);
}

static void vectors(cudaStream_t /*stream*/)
{
    Vector first(1000, 7);
    EXPECT(device_stats().requested_bytes == 1000 * sizeof(unsigned));
    first.resize(key_count, 9);
    first.push_back(7);
    Vector second(10, 1, millpond::thrust_allocator<unsigned>(cudaStreamLegacy));
    second = first;
    first.swap(second);
    const Vector third = std::move(first);
    EXPECT(device_stats().live_blocks == 2);
    EXPECT(third.get_allocator() == millpond::thrust_allocator<>(cudaStreamLegacy));
    EXPECT(thrust::count(third.begin(), third.end(), 7U) == 1001);
    EXPECT(third[1000] == 9U);
}

// If the second vector were given the first one's memory, the held-back fill would spoil it.
static void a_vector_that_ends_before_its_work(cudaStream_t stream)
{
    Vector doomed(1000, 1);
    Vector bystander;
    const auto fill = [&] {
        thrust::fill(thrust::cuda::par_nosync.on(stream), doomed.begin(), doomed.end(), 2U);
    };
    fill();
    {
        const Gate gate(stream);
        fill();
        doomed = Vector();
        bystander = Vector(1000, 3);
        EXPECT(cudaStreamQuery(stream) == cudaErrorNotReady);
    }
    EXPECT(thrust::count(bystander.begin(), bystander.end(), 3U) == 1000);
}

static void limit_device(size_t bytes)
{
    millpond_options options = {};
    options.size = sizeof options;
    options.limit_bytes = bytes;
    EXPECT(millpond_set_options(0, &options) == MILLPOND_OK);
}

static void running_out(cudaStream_t stream)
{
    expect_to_run_out([] { Vector().resize(more_than_any_device); });
    millpond::device_buffer<unsigned> keys(key_count, stream);
    limit_device(key_bytes * 3 / 2);
    expect_to_run_out([&] { sort_keys(keys.data(), stream); });
    limit_device(MILLPOND_NO_LIMIT);
    sort_keys(keys.data(), stream);
}

int main(int argc, char **argv)
try {
    run("scratch space", scratch_space);
    run("vectors", vectors);
    if (may_hold_streams(argc, argv))
        run("a vector that ends before its work", a_vector_that_ends_before_its_work);
    run("running out", running_out);
    return 0;
} catch (const std::exception &error) {
    fail("thrust_adapter", error.what());
}
