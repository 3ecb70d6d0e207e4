// The types in which RMM takes and keeps a resource. Its containers need the CUDA runtime, which
// the emulator cannot serve: examples/cuda/adapters/rmm.cu runs those.
#include <millpond/memory_resource.hpp>

#include <rmm/resource_ref.hpp>

#include "support.h"

static_assert(std::is_convertible_v<millpond::device_memory_resource &, rmm::device_resource_ref>);
static_assert(
    !std::is_constructible_v<rmm::host_async_resource_ref, millpond::device_memory_resource &>);

TEST(rmm_keeps_a_copy_of_the_resource_and_allocates_through_it)
{
    millpond_stream stream = new_stream();
    cuda::mr::any_resource<cuda::mr::device_accessible> kept = millpond::device_memory_resource();
    rmm::device_async_resource_ref reference = kept;
    void *block = reference.allocate(stream, 4000, 256);
    expect_equal(allocated_on(), stream);
    expect_equal(stats().requested_bytes, 4000);
    use_slowly(block, 4000, stream);
    reference.deallocate(stream, block, 4000, 256);
    expect_equal(freed_on(), stream);
    churn(4000);
}
