// Copies pageable memory with each of the runtime's calls: 256 MiB flat, and 10,240 rows of 64 B.
// Every copy runs between two kernels with no wait, so one that is out of order changes its job's
// checksum. It prints the median time of an iteration: kernel, copy, kernel and wait.
#include "common.cuh"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr char job_suffix[] = "_per_thread";
#else
constexpr char job_suffix[] = "";
#endif

constexpr size_t flat_bytes = size_t(256) << 20;
constexpr int flat_iterations = 5;
constexpr size_t row_bytes = 64;
constexpr size_t rows = 10240;
// On the host, the rows are a region of a wider image.
constexpr size_t host_pitch = 1920;
constexpr int image_iterations = 21;
constexpr int blocks = 1024;
constexpr int threads = 256;

using Word = unsigned long long;

__host__ __device__ inline Word pattern(size_t index, Word seed)
{
    const Word bits = (index + (seed << 32) + 1) * 0x9e3779b97f4a7c15;
    return bits ^ (bits >> 32);
}

__global__ void write_pattern(Word *words, size_t count, Word seed)
{
    for (size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads)
        words[i] = pattern(i, seed);
}

// Weighting each word by its place makes the sum depend on the order.
__global__ void add_up(const Word *words, size_t count, Word *total)
{
    Word sum = 0;
    for (size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads)
        sum += words[i] * (2 * i + 1);
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, sum);
}

// The two ends of a copy. The kernels cover the gaps between the device's rows too.
struct Buffers {
    std::vector<Word> host;
    Word *device;
    size_t device_words;
    int iterations;
};

// Each use of the pattern has a new seed, so that stale bytes never pass for fresh ones.
static Word next_seed()
{
    static Word seed = 0;
    return ++seed;
}

static void overwrite_device(const Buffers &buffers, cudaStream_t stream)
{
    write_pattern<<<blocks, threads, 0, stream>>>(buffers.device, buffers.device_words,
                                                  next_seed());
    CHECK(cudaGetLastError());
}

template <class Step>
static double median_time(const Buffers &buffers, cudaStream_t stream, Step step)
{
    std::vector<double> times;
    for (int iteration = 0; iteration < buffers.iterations; iteration++) {
        const auto start = Clock::now();
        step();
        CHECK(cudaStreamSynchronize(stream));
        times.push_back(microseconds_since(start));
    }
    return percentile(times, 50);
}

static void report(const char *job, uint64_t checksum, double time)
{
    std::printf("job=%s%s checksum=%016" PRIx64 " iteration_us=%.1f\n", job, job_suffix, checksum,
                time);
    std::fflush(stdout);
}

template <class Copy>
static void run_upload(const char *job, Buffers &buffers, cudaStream_t stream, Copy copy)
{
    const Word seed = next_seed();
    for (size_t i = 0; i < buffers.host.size(); i++)
        buffers.host[i] = pattern(i, seed);
    Word *total = nullptr;
    CHECK(cudaMalloc(&total, sizeof(Word)));
    CHECK(cudaMemsetAsync(total, 0, sizeof(Word), stream));
    const double time = median_time(buffers, stream, [&] {
        overwrite_device(buffers, stream);
        check_status(copy(buffers.device, buffers.host.data()), job);
        add_up<<<blocks, threads, 0, stream>>>(buffers.device, buffers.device_words, total);
        CHECK(cudaGetLastError());
    });
    Word checksum = 0;
    CHECK(cudaMemcpy(&checksum, total, sizeof(Word), cudaMemcpyDeviceToHost));
    CHECK(cudaFree(total));
    report(job, checksum, time);
}

template <class Copy>
static void run_download(const char *job, Buffers &buffers, cudaStream_t stream, Copy copy)
{
    const double time = median_time(buffers, stream, [&] {
        overwrite_device(buffers, stream);
        check_status(copy(buffers.host.data(), buffers.device), job);
        overwrite_device(buffers, stream);
    });
    Checksum checksum;
    checksum.add_bytes(buffers.host.data(), buffers.host.size() * sizeof(Word));
    report(job, checksum.value, time);
}

static void run_flat_jobs(cudaStream_t stream)
{
    constexpr size_t words = flat_bytes / sizeof(Word);
    Buffers buffers{std::vector<Word>(words), nullptr, words, flat_iterations};
    CHECK(cudaMalloc(&buffers.device, flat_bytes));
    const auto copy = [](cudaMemcpyKind kind) {
        return [=](void *to, const void *from) {
            return cudaMemcpy(to, from, flat_bytes, kind);
        };
    };
    const auto copy_async = [=](cudaMemcpyKind kind) {
        return [=](void *to, const void *from) {
            return cudaMemcpyAsync(to, from, flat_bytes, kind, stream);
        };
    };
    run_upload("up", buffers, nullptr, copy(cudaMemcpyHostToDevice));
    run_download("down", buffers, nullptr, copy(cudaMemcpyDeviceToHost));
    run_upload("up_async", buffers, stream, copy_async(cudaMemcpyHostToDevice));
    run_download("down_async", buffers, stream, copy_async(cudaMemcpyDeviceToHost));
    run_upload("up_default", buffers, nullptr, copy(cudaMemcpyDefault));
    run_download("down_default", buffers, nullptr, copy(cudaMemcpyDefault));
    CHECK(cudaFree(buffers.device));
}

// The host's rows are packed, and the device's have the pitch that the runtime chooses.
static void run_2d_jobs(cudaStream_t stream)
{
    Word *device = nullptr;
    size_t pitch = 0;
    CHECK(cudaMallocPitch(&device, &pitch, row_bytes, rows));
    Buffers buffers{std::vector<Word>(rows * host_pitch / sizeof(Word)), device,
                    rows * pitch / sizeof(Word), image_iterations};
    constexpr cudaMemcpyKind up = cudaMemcpyHostToDevice;
    constexpr cudaMemcpyKind down = cudaMemcpyDeviceToHost;
    run_upload("up_2d", buffers, nullptr, [&](void *to, const void *from) {
        return cudaMemcpy2D(to, pitch, from, host_pitch, row_bytes, rows, up);
    });
    run_download("down_2d", buffers, nullptr, [&](void *to, const void *from) {
        return cudaMemcpy2D(to, host_pitch, from, pitch, row_bytes, rows, down);
    });
    run_upload("up_2d_async", buffers, stream, [&](void *to, const void *from) {
        return cudaMemcpy2DAsync(to, pitch, from, host_pitch, row_bytes, rows, up, stream);
    });
    run_download("down_2d_async", buffers, stream, [&](void *to, const void *from) {
        return cudaMemcpy2DAsync(to, host_pitch, from, pitch, row_bytes, rows, down, stream);
    });
    CHECK(cudaFree(device));
}

int main(int argc, char **)
{
    if (argc > 1) {
        std::fprintf(stderr, "Usage: pageable_copies\n");
        return 2;
    }
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    run_flat_jobs(stream);
    run_2d_jobs(stream);
    CHECK(cudaStreamDestroy(stream));
    return 0;
}
