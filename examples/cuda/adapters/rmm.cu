// RMM's containers on Millpond. It exits with 1 at the first wrong result.
#include "checks.cuh"

#include <millpond/memory_resource.hpp>

#include <rmm/cuda_stream.hpp>
#include <rmm/device_buffer.hpp>
#include <rmm/device_uvector.hpp>
#include <rmm/exec_policy.hpp>
#include <rmm/mr/per_device_resource.hpp>

#include <thrust/fill.h>
#include <thrust/reduce.h>

using Vector = rmm::device_uvector<int>;

constexpr int count = 1 << 20;

static void fill(Vector &vector, int value)
{
    thrust::fill(rmm::exec_policy_nosync(vector.stream()), vector.begin(), vector.end(), value);
}

static int sum(const Vector &vector)
{
    return thrust::reduce(rmm::exec_policy(vector.stream()), vector.begin(), vector.end());
}

static void a_resource_passed_by_hand(cudaStream_t stream)
{
    millpond::device_memory_resource resource;
    const char text[] = "there and back";
    const rmm::device_buffer buffer(text, sizeof text, stream, resource);
    EXPECT(device_stats().requested_bytes == sizeof text);
    char copy[sizeof text] = {};
    CHECK(cudaMemcpyAsync(copy, buffer.data(), sizeof copy, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    EXPECT(std::strcmp(copy, text) == 0);
}

static void the_current_resource(cudaStream_t stream)
{
    Vector vector(count, stream);
    EXPECT(device_stats().requested_bytes == count * sizeof(int));
    fill(vector, 3);
    vector.reserve(4 * count, stream);
    EXPECT(device_stats().requested_bytes == 4 * count * sizeof(int));
    EXPECT(sum(vector) == 3 * count);
}

// If the second vector were given the first one's memory too soon, the held-back fill would spoil
// it.
static void a_vector_that_ends_before_its_work(cudaStream_t stream)
{
    const rmm::cuda_stream other(rmm::cuda_stream::flags::non_blocking);
    Vector doomed(count, stream);
    Vector bystander(0, other);
    fill(doomed, 1);
    {
        const Gate gate(stream);
        fill(doomed, 2);
        doomed = Vector(0, stream);
        bystander.resize(count, other);
        fill(bystander, 5);
        EXPECT(cudaStreamQuery(stream) == cudaErrorNotReady);
    }
    EXPECT(sum(bystander) == 5 * count);
}

static void running_out(cudaStream_t stream)
{
    expect_to_run_out([&] { const rmm::device_buffer buffer(more_than_any_device, stream); });
    the_current_resource(stream);
}

int main(int argc, char **argv)
try {
    run("a resource passed by hand", a_resource_passed_by_hand);
    rmm::mr::set_current_device_resource(millpond::device_memory_resource());
    run("the current resource", the_current_resource);
    if (may_hold_streams(argc, argv))
        run("a vector that ends before its work", a_vector_that_ends_before_its_work);
    run("running out", running_out);
    return 0;
} catch (const std::exception &error) {
    fail("rmm_adapter", error.what());
}
