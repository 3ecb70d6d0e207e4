// Checks the adapter against an OpenCV that has CUDA, on a GPU. It exits with 1 at the first wrong
// result. A stream is kept busy by a host function that waits, so nothing depends on speed.
#include "gate.cuh"

#include <millpond/opencv.hpp>
#include <millpond/opencv_thrust.hpp>

#include <opencv2/core/cuda_stream_accessor.hpp>
#include <opencv2/cudaarithm.hpp>

#include <atomic>
#include <exception>
#include <optional>
#include <thread>

#define EXPECT(condition) ((condition) ? (void)0 : fail(__func__, #condition))

using cv::cuda::GpuMat;
using cv::cuda::Stream;
using millpond::opencv::StreamAllocator;
using millpond::opencv::StreamScope;

namespace
{

constexpr int rows = 300;
constexpr int columns = 500;

cudaStream_t handle_of(const Stream &stream)
{
    return cv::cuda::StreamAccessor::getStream(stream);
}

millpond_stats stats_of(int device)
{
    millpond_stats stats = {};
    stats.size = sizeof stats;
    EXPECT(millpond_get_stats(device, &stats) == MILLPOND_OK);
    return stats;
}

cv::Mat pinned_matrix(int height, int width, int type)
{
    cv::Mat matrix;
    matrix.allocator = millpond::opencv::pinnedAllocator();
    matrix.create(height, width, type);
    return matrix;
}

cv::Mat noise(int seed)
{
    cv::Mat image = pinned_matrix(rows, columns, CV_8UC1);
    cv::RNG(seed).fill(image, cv::RNG::UNIFORM, 0, 256);
    return image;
}

cv::Mat integral_on_host(const cv::Mat &image)
{
    cv::Mat_<int> sums(image.rows + 1, image.cols + 1, 0);
    for (int y = 0; y < image.rows; y++) {
        for (int x = 0; x < image.cols; x++)
            sums(y + 1, x + 1) =
                image.at<uchar>(y, x) + sums(y, x + 1) + sums(y + 1, x) - sums(y, x);
    }
    return std::move(sums);
}

bool holds(const GpuMat &matrix, const cv::Mat &expected)
{
    cv::Mat actual;
    matrix.download(actual);
    return cv::norm(actual, expected, cv::NORM_INF) == 0;
}

// Matrices that are filled at once, on another stream. If one is given memory that held-back work
// has yet to write, that work spoils it later.
class Bystanders
{
public:
    void arrive(int type)
    {
        const StreamScope unbound(MILLPOND_ANY_STREAM);
        for (GpuMat &matrix : matrices_) {
            matrix.create(rows, columns, type);
            matrix.setTo(cv::Scalar::all(0), stream_);
        }
    }

    bool are_unharmed() const
    {
        const cv::Mat zeros = cv::Mat::zeros(rows, columns, matrices_[0].type());
        return std::all_of(std::begin(matrices_), std::end(matrices_),
                           [&](const GpuMat &matrix) { return holds(matrix, zeros); });
    }

private:
    Stream stream_;
    GpuMat matrices_[8];
};

// cuda::integral releases a local matrix while its work on it is still queued.
void check_integral(Stream &stream)
{
    const cv::Mat image = noise(1);
    const GpuMat source(image);
    GpuMat sums;
    cv::cuda::integral(source, sums, stream);
    sums.setTo(cv::Scalar::all(0), stream);
    stream.waitForCompletion();
    Bystanders bystanders;
    {
        const Gate gate(handle_of(stream));
        const uint64_t blocks = stats_of(0).live_blocks;
        cv::cuda::integral(source, sums, stream);
        EXPECT(!stream.queryIfComplete());
        EXPECT(blocks == 2 && stats_of(0).live_blocks == blocks);
        bystanders.arrive(CV_32SC1);
    }
    EXPECT(holds(sums, integral_on_host(image)));
    EXPECT(bystanders.are_unharmed());
}

void integral_on_a_busy_stream()
{
    Stream stream;
    check_integral(stream);
}

void integral_in_a_scope()
{
    Stream stream;
    const StreamScope scope(stream);
    check_integral(stream);
}

void release_after_the_scope_and_the_stream()
{
    const cv::Mat image = noise(2);
    GpuMat copy(rows, columns, CV_8UC1);
    Bystanders bystanders;
    {
        std::optional<Stream> stream(std::in_place);
        const Gate gate(handle_of(*stream));
        std::optional<StreamAllocator> allocator(std::in_place, *stream);
        GpuMat scoped;
        GpuMat bound(allocator->get());
        {
            const StreamScope scope(*stream);
            scoped.upload(image, *stream);
            scoped.copyTo(bound, *stream);
            bound.copyTo(copy, *stream);
        }
        allocator.reset();
        stream.reset();
        std::thread([&] { scoped.release(); }).join();
        bound.release();
        bystanders.arrive(CV_8UC1);
    }
    EXPECT(holds(copy, image));
    EXPECT(bystanders.are_unharmed());
}

void pinned_matrices()
{
    Stream stream;
    cv::Mat image = noise(3);
    const cv::Mat expected = image.clone();
    cv::Mat result = pinned_matrix(rows, columns, CV_8UC1);
    cudaPointerAttributes attributes = {};
    CHECK(cudaPointerGetAttributes(&attributes, image.data));
    EXPECT(attributes.type == cudaMemoryTypeHost);
    {
        const Gate gate(handle_of(stream));
        GpuMat matrix;
        matrix.upload(image, stream);
        matrix.download(result, stream);
        image.release();
        pinned_matrix(rows, columns, CV_8UC1).setTo(0);
    }
    EXPECT(cv::norm(result, expected, cv::NORM_INF) == 0);
}

void views_and_continuous_matrices()
{
    const cv::Mat image = noise(4);
    const cv::Rect region(7, 9, 100, 50);
    const GpuMat view = GpuMat(image)(region);
    GpuMat continuous = cv::cuda::createContinuous(rows, columns, CV_8UC1);
    continuous.upload(image);
    EXPECT(stats_of(0).live_blocks == 2);
    EXPECT(holds(view, image(region)));
    EXPECT(holds(continuous.reshape(1, columns), image.reshape(1, columns)));
}

void the_thrust_hook()
{
    constexpr size_t bytes = 100000;
    millpond::opencv::installThrustAllocator();
    auto &allocator = cv::cuda::device::ThrustAllocator::getAllocator();
    uchar *scratch = allocator.allocate(bytes);
    EXPECT(stats_of(0).requested_bytes == bytes);
    CHECK(cudaMemset(scratch, 1, bytes));
    allocator.deallocate(scratch, bytes);
}

void running_out()
{
    GpuMat matrix;
    std::string message;
    try {
        matrix.create(1 << 20, 1 << 20, CV_32FC1);
    } catch (const cv::Exception &error) {
        EXPECT(error.code == cv::Error::GpuApiCallError);
        message = error.err;
    }
    EXPECT(message.find("out of memory on device 0") != std::string::npos);
    EXPECT(matrix.empty());
    const cv::Mat image = noise(5);
    matrix.upload(image);
    EXPECT(holds(matrix, image));
}

void run(const char *name, void (*check)())
{
    std::printf("%s: ", name);
    std::fflush(stdout);
    check();
    EXPECT(stats_of(0).live_blocks == 0 && stats_of(MILLPOND_HOST).live_blocks == 0);
    std::puts("ok");
}

} // namespace

int main()
try {
    millpond::opencv::install();
    run("integral on a busy stream", integral_on_a_busy_stream);
    run("integral in a scope", integral_in_a_scope);
    run("release after the scope and the stream", release_after_the_scope_and_the_stream);
    run("pinned matrices", pinned_matrices);
    run("views and continuous matrices", views_and_continuous_matrices);
    run("the Thrust hook", the_thrust_hook);
    run("running out", running_out);
    // It is released after main() has returned.
    static const GpuMat survivor(rows, columns, CV_8UC1);
    return 0;
} catch (const std::exception &error) {
    fail("opencv_check", error.what());
}
