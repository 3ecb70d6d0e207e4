// What install() and installThrustAllocator() do, with no stream bound.
#include <millpond/opencv_thrust.hpp>

#include <algorithm>
#include <random>
#include <vector>

#include "opencv_support.hpp"

using cv::cuda::GpuMat;
using millpond::opencv::install;

TEST(install_turns_the_stack_pool_off_and_may_be_repeated)
{
    cv::cuda::setBufferPoolUsage(true);
    install();
    const GpuMat::Allocator *first = GpuMat::defaultAllocator();
    install();
    assert_non_null(first);
    expect_equal(GpuMat::defaultAllocator(), first);
    assert_false(buffer_pool_is_on());
}

TEST(only_a_matrix_with_several_rows_and_columns_is_pitched)
{
    install();
    const GpuMat image(rows, columns, CV_8UC3);
    expect_equal(image.step, 512);
    expect_equal(stats().requested_bytes, matrix_bytes);
    const GpuMat row(1, columns, CV_32FC1);
    const GpuMat column(rows, 1, CV_32FC1);
    expect_equal(row.step, 4 * columns);
    expect_equal(column.step, 4);
    expect_equal(stats().requested_bytes, matrix_bytes + 4 * columns + 4 * rows);
}

TEST_AT_EACH_AGE(busy_matrices_are_released_in_any_order)
{
    install();
    millpond_stream streams[] = {new_stream(), new_stream(), new_stream()};
    std::vector<GpuMat> matrices(12);
    std::mt19937 random(1);
    for (size_t turn = 0; turn < 3 * matrices.size(); turn++) {
        GpuMat &matrix = matrices[random() % matrices.size()];
        if (!matrix.empty())
            expect_equal(release(matrix), MILLPOND_ANY_STREAM);
        matrix.create(rows, columns, CV_8UC1);
        use_slowly(matrix, streams[turn % COUNT(streams)]);
    }
    matrices.clear();
    churn(matrix_bytes);
}

TEST_AT_EACH_AGE(a_busy_matrix_is_released_on_another_thread_after_its_stream)
{
    install();
    millpond_stream stream = new_stream();
    GpuMat matrix(rows, columns, CV_8UC1);
    use_slowly(matrix, stream);
    delete_stream(stream);
    on_another_thread([&] { release(matrix); });
    churn(matrix_bytes);
}

TEST(a_view_can_be_the_last_owner)
{
    install();
    GpuMat view = GpuMat(rows, columns, CV_8UC1)(cv::Rect(7, 9, 20, 10));
    expect_equal(view.data - view.datastart, 9 * 512 + 7);
    expect_equal(stats().live_blocks, 1);
    use_slowly(view, new_stream());
    release(view);
    churn(matrix_bytes);
}

TEST(running_out_throws_opencvs_exception_with_the_pools_message)
{
    install();
    set_limit(32 * MP_MIB);
    GpuMat matrix;
    expect_to_throw<cv::Exception>("out of memory on device 0",
                                   [&] { matrix.create(10000, 10000, CV_8UC1); });
    assert_true(matrix.empty());
    matrix.create(rows, columns, CV_8UC1);
    expect_equal(stats().live_blocks, 1);
}

TEST_AT_EACH_AGE(the_thrust_hook_covers_every_stream)
{
    millpond::opencv::installThrustAllocator();
    auto &allocator = cv::cuda::device::ThrustAllocator::getAllocator();
    millpond_stream stream = new_stream();
    unsigned char *scratch = allocator.allocate(5000);
    expect_equal(allocated_on(), MILLPOND_ANY_STREAM);
    expect_equal(stats().requested_bytes, 5000);
    use_slowly(scratch, 5000, stream);
    allocator.deallocate(scratch, 5000);
    expect_equal(freed_on(), MILLPOND_ANY_STREAM);
    churn(5000);
    finish_work();
    set_limit(32 * MP_MIB);
    expect_to_throw<cv::Exception>("out of memory", [&] { allocator.allocate(MP_GIB); });
}
