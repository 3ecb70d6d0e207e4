// millpond::device_memory_resource, through the references of whichever CCCL this is built with.
#include <millpond/memory_resource.hpp>

#include "support.h"

using Resource = millpond::device_memory_resource;
using cuda::mr::device_accessible;

static_assert(!cuda::has_property<Resource, cuda::mr::host_accessible>);

TEST_AT_EACH_AGE(cccl_allocates_and_frees_on_a_stream)
{
    millpond_stream stream = new_stream();
    Resource resource;
#if CCCL_VERSION < 3001000
    cuda::mr::async_resource_ref<device_accessible> reference(resource);
    void *block = reference.allocate_async(4000, 256, stream);
    use_slowly(block, 4000, stream);
    reference.deallocate_async(block, 4000, 256, stream);
#else
    cuda::mr::resource_ref<device_accessible> reference(resource);
    void *block = reference.allocate(stream, 4000, 256);
    use_slowly(block, 4000, stream);
    reference.deallocate(stream, block, 4000, 256);
#endif
    expect_equal(allocated_on(), stream);
    expect_equal(freed_on(), stream);
    churn(4000);
}

TEST_AT_EACH_AGE(cccl_without_a_stream_covers_every_stream)
{
    millpond_stream stream = new_stream();
    Resource resource;
#if CCCL_VERSION < 3001000
    cuda::mr::resource_ref<device_accessible> reference(resource);
    void *block = reference.allocate(4000, 256);
    use_slowly(block, 4000, stream);
    reference.deallocate(block, 4000, 256);
#else
    cuda::mr::synchronous_resource_ref<device_accessible> reference(resource);
    void *block = reference.allocate_sync(4000, 256);
    use_slowly(block, 4000, stream);
    reference.deallocate_sync(block, 4000, 256);
#endif
    expect_equal(allocated_on(), MILLPOND_ANY_STREAM);
    expect_equal(freed_on(), MILLPOND_ANY_STREAM);
    churn(4000);
}

TEST(any_resource_frees_what_another_allocated)
{
    millpond_stream stream = new_stream();
    assert_true(Resource() == Resource());
    assert_false(Resource() != Resource());
    void *block = Resource().allocate(stream, 100);
    expect_equal(stats().requested_bytes, 100);
    Resource().deallocate(stream, block, 100);
    expect_equal(stats().live_blocks, 0);
}

TEST(alignments_up_to_512_are_met_and_others_refused)
{
    Resource resource;
    void *block = resource.allocate_sync(1, 512);
    expect_equal(reinterpret_cast<uintptr_t>(block) % 512, 0);
    resource.deallocate_sync(block, 1, 512);
    for (size_t alignment : {0U, 3U, 1024U})
        expect_to_throw<millpond::error>("alignment",
                                         [&] { resource.allocate_sync(1, alignment); });
}

TEST(a_resource_that_runs_out_throws_the_pools_message)
{
    millpond_stream stream = new_stream();
    set_limit(32 * MP_MIB);
    expect_to_throw<std::bad_alloc>("out of memory on device 0",
                                    [&] { Resource().allocate(stream, MP_GIB); });
}

// memory_resource_per_thread.cpp, in the same program, gives stream 0 its other meaning.
TEST(a_resource_takes_stream_zero_as_the_legacy_stream)
{
    const cuda::stream_ref zero(cudaStream_t{});
    Resource().deallocate(zero, Resource().allocate(zero, 100), 100);
    assert_null(allocated_on());
    assert_null(freed_on());
}
