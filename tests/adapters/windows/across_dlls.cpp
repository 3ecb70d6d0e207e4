// Each DLL has its own copy of the adapters' variables and type information, which Linux may merge.
#include <windows.h>

#include <atomic>
#include <thread>

#include "plugin.hpp"

#include "../opencv_support.hpp"

using cv::cuda::GpuMat;

static const Plugin &plugin()
{
    const FARPROC address = GetProcAddress(LoadLibraryA("adapters_plugin.dll"), "plugin");
    expect(address, "the DLL cannot be loaded: error %lu", GetLastError());
    return *reinterpret_cast<const Plugin *>(address);
}

TEST(a_dll_and_its_program_recognise_each_others_allocator)
{
    millpond::opencv::install();
    const GpuMat::Allocator *programs = GpuMat::defaultAllocator();
    plugin().install();
    expect_equal(GpuMat::defaultAllocator(), programs);

    GpuMat::setDefaultAllocator(nullptr);
    plugin().install();
    const GpuMat::Allocator *dlls = GpuMat::defaultAllocator();
    millpond::opencv::install();
    const bool is_kept = GpuMat::defaultAllocator() == dlls;
    // The spy does not see the DLL's calls, so no later test may get its allocator.
    GpuMat::setDefaultAllocator(nullptr);
    assert_true(dlls && dlls != programs && is_kept);
}

TEST(a_dlls_scope_nests_in_its_programs_and_binds_its_matrices)
{
    millpond::opencv::install();
    millpond_stream outer = new_stream();
    millpond_stream inner = new_stream();
    const millpond::opencv::StreamScope scope(outer);
    GpuMat matrix;
    plugin().run_in_scope(inner, [&] {
        matrix.create(rows, columns, CV_8UC1);
        expect_equal(allocated_on(), inner);
        expect_equal(release(matrix), inner);
    });
    matrix.create(rows, columns, CV_8UC1);
    expect_equal(release(matrix), outer);
}

// Each module numbers threads by itself, so equal numbers prove nothing.
TEST(a_dlls_buffer_is_not_freed_on_the_programs_per_thread_stream)
{
    millpond::device_buffer<char> buffer = plugin().new_buffer(4000, PER_THREAD_STREAM);
    use_slowly(buffer.data(), 4000, PER_THREAD_STREAM);
    on_another_thread([&] {
        buffer.reset();
        expect_equal(freed_on(), MILLPOND_ANY_STREAM);
    });
    churn(4000);
}

TEST(a_program_catches_what_a_dll_throws)
{
    set_limit(32 * MP_MIB);
    expect_to_throw<millpond::out_of_memory>(
        "out of memory on device 0", [] { plugin().new_buffer(MP_GIB, MILLPOND_ANY_STREAM); });
}

static std::atomic<bool> is_allocating(false);

static int never_return(int /*device*/, size_t /*bytes*/, unsigned /*attempt*/, void * /*unused*/)
{
    is_allocating = true;
    Sleep(INFINITE);
    return 0;
}

static void leave_a_thread_allocating(const void * /*unused*/)
{
    set_limit(32 * MP_MIB);
    expect_ok(millpond_set_out_of_memory_callback(never_return, nullptr));
    std::thread([] { GpuMat(10000, 10000, CV_8UC1, plugin().global_allocator()); }).detach();
    while (!is_allocating)
        std::this_thread::yield();
}

// Windows kills the other threads before it destroys a DLL's globals.
TEST_ALONE(exit_does_not_wait_for_a_killed_threads_allocation)
{
    child_expect_success(child_start(leave_a_thread_allocating, nullptr));
}
