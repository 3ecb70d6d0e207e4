// A loop whose time goes to cudaMalloc and cudaFree. Each OpenMP thread has a GPU of its own, or
// a context of its own once the GPUs run out, and repeats: allocate 150 KB, copy, launch,
// synchronise, copy back, free. There is no warm-up, so the percentiles include the first free.
#include "common.cuh"

#include <cuda.h>
#include <omp.h>

#include <numeric>

constexpr int buffer_bytes = 150000;
constexpr int buffer_words = buffer_bytes / sizeof(uint32_t);
constexpr int threads_per_block = 256;

struct Samples {
    Checksum checksum;
    std::vector<double> iterations;
    std::vector<double> frees;
};

static __global__ void scramble(uint32_t *words)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < buffer_words)
        words[index] = words[index] * 1664525 + 1013904223;
}

static void check_status(CUresult status, const char *call)
{
    if (status == CUDA_SUCCESS)
        return;
    const char *why = nullptr;
    cuGetErrorString(status, &why);
    fail(call, why ? why : "unknown error");
}

// The runtime uses whichever context is current. This one lasts until the program ends.
static void enter_new_context(int ordinal)
{
    CUdevice device;
    CUcontext context;
    CHECK(cuDeviceGet(&device, ordinal));
#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&context, nullptr, 0, device));
#else
    CHECK(cuCtxCreate(&context, 0, device));
#endif
}

static void iterate(std::vector<uint32_t> &host, Samples &samples)
{
    const auto start = Clock::now();
    uint32_t *words = nullptr;
    CHECK(cudaMalloc(&words, buffer_bytes));
    CHECK(cudaMemcpy(words, host.data(), buffer_bytes, cudaMemcpyHostToDevice));
    scramble<<<(buffer_words + threads_per_block - 1) / threads_per_block, threads_per_block>>>(
        words);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(host.data(), words, buffer_bytes, cudaMemcpyDeviceToHost));

    const auto before_free = Clock::now();
    CHECK(cudaFree(words));
    samples.frees.push_back(microseconds_since(before_free));
    samples.iterations.push_back(microseconds_since(start));
}

static Samples run_thread(int number, int devices, int iterations)
{
    if (number < devices)
        CHECK(cudaSetDevice(number));
    else
        enter_new_context(number % devices);
    CHECK(cudaDeviceSynchronize());

    // Each iteration works on the last one's result, so the final words vouch for them all.
    std::vector<uint32_t> host(buffer_words);
    std::iota(host.begin(), host.end(), uint32_t(number) * buffer_words);
    Samples samples;
    samples.iterations.reserve(iterations);
    samples.frees.reserve(iterations);
#pragma omp barrier
    for (int iteration = 0; iteration < iterations; iteration++)
        iterate(host, samples);
    samples.checksum.add_bytes(host.data(), buffer_bytes);
    return samples;
}

static void report(const std::vector<Samples> &threads)
{
    Samples all;
    for (const Samples &one : threads) {
        all.checksum.add(one.checksum.value);
        all.iterations.insert(all.iterations.end(), one.iterations.begin(), one.iterations.end());
        all.frees.insert(all.frees.end(), one.frees.begin(), one.frees.end());
    }
    double total = std::accumulate(all.iterations.begin(), all.iterations.end(), 0.0);
    std::printf("checksum=%016" PRIx64 " iteration_us=%.1f mean_us=%.1f", all.checksum.value,
                percentile(all.iterations, 50), total / all.iterations.size());
    std::printf(" free_first_us=%.1f free_p50_us=%.1f free_p99_us=%.1f free_max_us=%.1f\n",
                all.frees[0], percentile(all.frees, 50), percentile(all.frees, 99),
                percentile(all.frees, 100));
}

int main(int argc, char **argv)
{
    const int threads = count_argument(argc, argv, 1, 6);
    const int iterations = count_argument(argc, argv, 2, 1000);
    if (threads == 0 || iterations == 0 || argc > 3) {
        std::fprintf(stderr, "Usage: slow_free [THREADS=6] [ITERATIONS=1000]\n");
        return 2;
    }
    int devices = 0;
    CHECK(cudaGetDeviceCount(&devices));
    std::vector<Samples> samples(threads);
#pragma omp parallel num_threads(threads)
    {
        if (omp_get_num_threads() != threads)
            fail("slow_free", "OpenMP gave fewer threads than were asked for");
        int number = omp_get_thread_num();
        samples[number] = run_thread(number, devices, iterations);
    }
    report(samples);
    return 0;
}
