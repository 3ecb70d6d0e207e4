// StreamScope and StreamAllocator use their stream when they may, and only then.
#include <atomic>
#include <cstdlib>
#include <memory>
#include <thread>

#include "opencv_support.hpp"

using cv::cuda::GpuMat;
using millpond::opencv::install;
using millpond::opencv::StreamAllocator;
using millpond::opencv::StreamScope;

static GpuMat new_matrix()
{
    return {rows, columns, CV_8UC1};
}

TEST(a_scope_needs_install)
{
    GpuMat::setDefaultAllocator(nullptr);
    expect_to_throw<cv::Exception>("install() first",
                                   [] { const StreamScope scope(new_stream()); });
}

TEST_AT_EACH_AGE(a_scope_allocates_and_frees_on_its_stream)
{
    install();
    millpond_stream stream = new_stream();
    const StreamScope scope(stream);
    for (int turn = 0; turn < 4; turn++) {
        GpuMat matrix = new_matrix();
        expect_equal(allocated_on(), stream);
        use_slowly(matrix, stream);
        expect_equal(release(matrix), stream);
    }
    churn(matrix_bytes);
}

TEST_AT_EACH_AGE(a_matrix_from_outside_is_not_freed_on_the_scopes_stream)
{
    install();
    GpuMat matrix = new_matrix();
    use_slowly(matrix, new_stream());
    millpond_stream stream = new_stream();
    const StreamScope scope(stream);
    expect_equal(release(matrix), MILLPOND_ANY_STREAM);
    use_slowly(new_matrix(), stream);
}

TEST_AT_EACH_AGE(a_matrix_outlives_its_scope_and_stream)
{
    install();
    GpuMat matrix;
    millpond_stream stream = new_stream();
    {
        const StreamScope scope(stream);
        matrix = new_matrix();
        use_slowly(matrix, stream);
    }
    delete_stream(stream);
    // The driver may give this stream the same handle.
    millpond_stream successor = new_stream();
    const StreamScope scope(successor);
    expect_equal(release(matrix), MILLPOND_ANY_STREAM);
    use_slowly(new_matrix(), successor);
}

TEST(a_scope_binds_only_its_own_thread)
{
    install();
    const StreamScope scope(new_stream());
    GpuMat matrix = new_matrix();
    on_another_thread([&] {
        expect_equal(release(matrix), MILLPOND_ANY_STREAM);
        matrix.create(rows, columns, CV_8UC1);
        expect_equal(allocated_on(), MILLPOND_ANY_STREAM);
    });
    expect_equal(release(matrix), MILLPOND_ANY_STREAM);
}

TEST(an_inner_scope_on_the_same_stream_changes_nothing)
{
    install();
    millpond_stream stream = new_stream();
    const StreamScope outer(stream);
    GpuMat before = new_matrix();
    GpuMat within;
    {
        const StreamScope inner(stream);
        within = new_matrix();
    }
    expect_equal(release(before), stream);
    expect_equal(release(within), stream);
}

TEST(an_inner_scope_on_another_stream_may_have_used_the_outer_ones_matrices)
{
    install();
    millpond_stream stream = new_stream();
    const StreamScope outer(stream);
    GpuMat matrix = new_matrix();
    for (millpond_stream other : {new_stream(), MILLPOND_ANY_STREAM, millpond_stream()}) {
        const StreamScope inner(other);
        const GpuMat within = new_matrix();
        expect_equal(allocated_on(), other ? other : MILLPOND_ANY_STREAM);
    }
    expect_equal(release(matrix), MILLPOND_ANY_STREAM);
    matrix.create(rows, columns, CV_8UC1);
    expect_equal(release(matrix), stream);
}

TEST(scopes_may_end_out_of_order)
{
    install();
    millpond_stream stream = new_stream();
    std::unique_ptr<StreamScope> outer(new StreamScope(new_stream()));
    {
        const StreamScope inner(stream);
        outer.reset();
        new_matrix();
        expect_equal(allocated_on(), stream);
    }
    new_matrix();
    expect_equal(allocated_on(), MILLPOND_ANY_STREAM);
}

// The emulator counts the use of a destroyed stream as a violation.
TEST(both_keep_an_opencv_stream_alive)
{
    install();
    const StreamScope scope{cv::cuda::Stream()};
    const StreamAllocator allocator{cv::cuda::Stream()};
    GpuMat scoped = new_matrix();
    millpond_stream scopes_stream = allocated_on();
    GpuMat bound(rows, columns, CV_8UC1, allocator.get());
    millpond_stream allocators_stream = allocated_on();
    assert_ptr_not_equal(scopes_stream, allocators_stream);
    use_slowly(scoped, scopes_stream);
    use_slowly(bound, allocators_stream);
    expect_equal(release(scoped), scopes_stream);
    expect_equal(release(bound), allocators_stream);
}

TEST_AT_EACH_AGE(an_allocator_binds_on_every_thread_without_install)
{
    GpuMat::setDefaultAllocator(nullptr);
    millpond_stream stream = new_stream();
    const StreamAllocator allocator(stream);
    GpuMat matrix(rows, columns, CV_8UC1, allocator.get());
    expect_equal(allocated_on(), stream);
    use_slowly(matrix, stream);
    on_another_thread([&] { expect_equal(release(matrix), stream); });
    churn(matrix_bytes);
}

TEST_AT_EACH_AGE(a_matrix_outlives_its_allocator_and_stream)
{
    millpond_stream stream = new_stream();
    GpuMat matrix;
    {
        const StreamAllocator allocator(stream);
        matrix = GpuMat(rows, columns, CV_8UC1, allocator.get());
        use_slowly(matrix, stream);
    }
    delete_stream(stream);
    expect_equal(release(matrix), MILLPOND_ANY_STREAM);
    matrix.create(rows, columns, CV_8UC1);
    expect_equal(allocated_on(), MILLPOND_ANY_STREAM);
    churn(matrix_bytes);
}

TEST(an_allocator_and_its_stream_end_while_another_thread_allocates)
{
    millpond_stream stream = new_stream();
    std::unique_ptr<StreamAllocator> allocator(new StreamAllocator(stream));
    GpuMat matrix(allocator->get());
    std::atomic<bool> has_begun(false);
    std::thread ender([&] {
        while (!has_begun)
            std::this_thread::yield();
        allocator.reset();
        delete_stream(stream);
    });
    do {
        matrix.create(rows, columns, CV_8UC1);
        matrix.release();
        has_begun = true;
    } while (freed_on() == stream);
    ender.join();
    expect_equal(freed_on(), MILLPOND_ANY_STREAM);
}

static int release_spare(int /*device*/, size_t /*bytes*/, unsigned attempt, void *spare)
{
    static_cast<GpuMat *>(spare)->release();
    return attempt == 1;
}

TEST(the_out_of_memory_callback_may_release_a_matrix_of_the_same_allocator)
{
    set_limit(32 * MP_MIB);
    const StreamAllocator allocator(new_stream());
    GpuMat spare(5000, 4096, CV_8UC1, allocator.get());
    expect_ok(millpond_set_out_of_memory_callback(release_spare, &spare));
    const GpuMat wanted(5000, 4096, CV_8UC1, allocator.get());
    assert_true(spare.empty() && !wanted.empty());
}

static int exit_at_once(int /*device*/, size_t /*bytes*/, unsigned /*attempt*/, void *spare)
{
    static_cast<GpuMat *>(spare)->release();
    std::exit(EXIT_SUCCESS);
}

static void run_out_with_a_global_allocator(const void * /*unused*/)
{
    static const StreamAllocator allocator(MILLPOND_ANY_STREAM);
    set_limit(32 * MP_MIB);
    GpuMat spare(rows, columns, CV_8UC1, allocator.get());
    expect_ok(millpond_set_out_of_memory_callback(exit_at_once, &spare));
    const GpuMat wanted(10000, 10000, CV_8UC1, allocator.get());
    expect(false, "the callback did not run");
}

TEST_ALONE(the_out_of_memory_callback_may_exit)
{
    child_expect_success(child_start(run_out_with_a_global_allocator, nullptr));
}

#if !defined(_WIN32)
static void end_allocator(const void *allocator)
{
    delete static_cast<const StreamAllocator *>(allocator);
    // A leak checker would miss what the parent's other threads point to.
    std::_Exit(EXIT_SUCCESS);
}

static int fork_on_another_thread(int /*device*/, size_t /*bytes*/, unsigned /*attempt*/,
                                  void *allocator)
{
    on_another_thread([=] { child_expect_success(child_start(end_allocator, allocator)); });
    return 0;
}

TEST(a_forked_child_does_not_wait_for_its_parents_allocation)
{
    set_limit(32 * MP_MIB);
    const std::unique_ptr<StreamAllocator> allocator(new StreamAllocator(new_stream()));
    expect_ok(millpond_set_out_of_memory_callback(fork_on_another_thread, allocator.get()));
    expect_to_throw<cv::Exception>("out of memory",
                                   [&] { GpuMat(10000, 10000, CV_8UC1, allocator->get()); });
}
#endif
