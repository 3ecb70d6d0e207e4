// cv::Mat on pinnedAllocator().
#include "opencv_support.hpp"

static cv::Mat pinned_matrix(int height, int width)
{
    cv::Mat matrix;
    matrix.allocator = millpond::opencv::pinnedAllocator();
    matrix.create(height, width, CV_8UC1);
    return matrix;
}

TEST(a_pinned_matrix_lasts_as_long_as_its_views)
{
    cv::Mat matrix = pinned_matrix(rows, columns);
    assert_true(is_pinned(matrix.data) && matrix.isContinuous());
    expect_equal(stats_of(MILLPOND_HOST).requested_bytes, rows * columns);
    matrix.setTo(2);
    cv::Mat view = matrix(cv::Rect(7, 9, 20, 10));
    matrix.release();
    expect_equal(cv::sum(view)[0], 400);
    expect_equal(stats_of(MILLPOND_HOST).live_blocks, 1);
    view.release();
    expect_equal(stats_of(MILLPOND_HOST).live_blocks, 0);
}

TEST(a_pinned_matrix_may_have_more_dimensions)
{
    const int sizes[] = {3, 5, 7};
    cv::Mat matrix;
    matrix.allocator = millpond::opencv::pinnedAllocator();
    matrix.create(3, sizes, CV_16UC2);
    expect_equal(matrix.step[0], 5 * 7 * 4);
    expect_equal(matrix.step[1], 7 * 4);
    expect_equal(stats_of(MILLPOND_HOST).requested_bytes, 3 * 5 * 7 * 4);
}

TEST_AT_EACH_AGE(a_pinned_matrix_is_not_reused_while_a_copy_is_queued)
{
    millpond::opencv::install();
    const cv::cuda::GpuMat target(1, rows * columns, CV_8UC1);
    cv::Mat source = pinned_matrix(rows, columns);
    const unsigned char *busy = source.data;
    upload_slowly(target.data, busy, source.total(), new_stream());
    source.release();
    assert_ptr_not_equal(pinned_matrix(rows, columns).data, busy);
}

// Mat::create catches whatever an allocator throws, and turns to the default one.
TEST(beyond_the_host_limit_opencv_falls_back_on_pageable_memory)
{
    millpond_options options = {};
    options.size = sizeof options;
    options.limit_bytes = 4 * MP_MIB;
    expect_ok(millpond_set_options(MILLPOND_HOST, &options));
    const cv::Mat matrix = pinned_matrix(4096, 4096);
    assert_false(matrix.empty() || is_pinned(matrix.data));
    expect_error_to_say("out of");
}
