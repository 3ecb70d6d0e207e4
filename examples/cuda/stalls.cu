// Makes a 0.2 ms kernel wait behind 20 ms of other work, in each of the ways that `millpond
// explain` tells apart, and prints how long the launch and the wait for it took. With `cured` it
// follows the report's advice. It knows nothing of Millpond.
#include "common.cuh"

#include <csignal>
#include <cstring>
#include <map>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

constexpr uint64_t short_nanoseconds = 200'000;
constexpr uint64_t long_nanoseconds = 20'000'000;
// More than the driver queues for one stream.
constexpr int many_launches = 1500;

__device__ void spin(uint64_t nanoseconds)
{
    const auto now = [] {
        uint64_t time = 0;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
        return time;
    };
    for (const uint64_t start = now(); now() - start < nanoseconds;)
        continue;
}

__global__ void __launch_bounds__(1024) short_kernel()
{
    spin(short_nanoseconds);
}

__global__ void first_used_kernel()
{
    spin(short_nanoseconds);
}

__global__ void __launch_bounds__(1024) long_kernel(uint64_t nanoseconds)
{
    spin(nanoseconds);
}

__global__ void tiny_kernel()
{
}

static cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking, int priority = 0)
{
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreateWithPriority(&stream, flags, priority));
    return stream;
}

template <class Launch>
static double time_launch_and_wait(cudaStream_t stream, Launch launch)
{
    const auto start = Clock::now();
    launch();
    CHECK(cudaStreamSynchronize(stream));
    return microseconds_since(start);
}

static double run_short(cudaStream_t stream)
{
    return time_launch_and_wait(stream, [&] { short_kernel<<<1, 1024, 0, stream>>>(); });
}

static void start_long(cudaStream_t stream)
{
    long_kernel<<<1, 32, 0, stream>>>(long_nanoseconds);
}

// Loads the kernels and uses each stream once, so that only the staged cause is left.
static void warm_up(std::initializer_list<cudaStream_t> streams)
{
    for (cudaStream_t stream : streams) {
        long_kernel<<<1, 32, 0, stream>>>(0);
        tiny_kernel<<<1, 1, 0, stream>>>();
        run_short(stream);
        run_short(stream);
    }
}

static double clean(bool)
{
    cudaStream_t stream = new_stream();
    warm_up({stream});
    for (int i = 0; i < 100; i++)
        short_kernel<<<1, 1024, 0, stream>>>();
    start_long(stream);
    CHECK(cudaStreamSynchronize(stream));
    return run_short(stream);
}

static double own_stream(bool cured)
{
    cudaStream_t shared = new_stream(), own = new_stream();
    warm_up({shared, own});
    start_long(shared);
    return run_short(cured ? own : shared);
}

static double event(bool cured)
{
    cudaStream_t producer = new_stream(), consumer = new_stream();
    cudaEvent_t produced = nullptr;
    CHECK(cudaEventCreateWithFlags(&produced, cudaEventDisableTiming));
    warm_up({producer, consumer});
    tiny_kernel<<<1, 1, 0, producer>>>();
    CHECK(cudaEventRecord(produced, producer));
    start_long(producer);
    if (!cured)
        CHECK(cudaEventRecord(produced, producer));
    CHECK(cudaStreamWaitEvent(consumer, produced));
    return run_short(consumer);
}

static double legacy_stream(bool cured)
{
    cudaStream_t stream = new_stream(cured ? cudaStreamNonBlocking : cudaStreamDefault);
    warm_up({nullptr, stream});
    start_long(nullptr);
    return run_short(stream);
}

static double busy_gpu(bool cured)
{
    constexpr int waves = 200;
    int processors = 0, blocks_each = 0, lowest = 0, highest = 0;
    CHECK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, long_kernel, 1024, 0));
    CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    cudaStream_t hog = new_stream();
    cudaStream_t stream = new_stream(cudaStreamNonBlocking, cured ? highest : lowest);
    warm_up({hog, stream});
    long_kernel<<<waves * processors * blocks_each, 1024, 0, hog>>>(long_nanoseconds / waves);
    usleep(100);
    return run_short(stream);
}

// The neighbour keeps the GPU busy until it is killed, and says when it has begun.
static pid_t start_neighbour()
{
    int ends[2];
    const pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child == 0) {
        alarm(30);
        for (start_long(nullptr); write(ends[1], "", 1) == 1; CHECK(cudaDeviceSynchronize()))
            long_kernel<<<1, 32>>>(10 * long_nanoseconds);
        _exit(1);
    }
    char byte = 0;
    if (child < 0 || close(ends[1]) != 0 || read(ends[0], &byte, 1) != 1)
        fail("stalls", "cannot start a second process");
    return child;
}

static double other_process(bool cured)
{
    const pid_t neighbour = cured ? 0 : start_neighbour();
    cudaStream_t stream = new_stream();
    warm_up({stream});
    usleep(150'000);
    // Right after one kernel of ours, the other process has a whole time slice.
    run_short(stream);
    usleep(300);
    const double microseconds = run_short(stream);
    if (neighbour && kill(neighbour, SIGKILL) == 0)
        waitpid(neighbour, nullptr, 0);
    return microseconds;
}

static double loading(bool cured)
{
    cudaStream_t other = new_stream(), stream = new_stream();
    const auto launch = [&] {
        first_used_kernel<<<1, 32, 0, stream>>>();
    };
    warm_up({other, stream});
    if (cured)
        time_launch_and_wait(stream, launch);
    start_long(other);
    return time_launch_and_wait(stream, launch);
}

// What is timed here is the slowest launch.
static double full_queue(bool cured)
{
    cudaStream_t shared = new_stream(), own = new_stream();
    warm_up({shared, own});
    start_long(shared);
    double slowest = 0;
    for (int i = 0; i < many_launches; i++) {
        const auto start = Clock::now();
        tiny_kernel<<<1, 1, 0, cured ? own : shared>>>();
        slowest = std::max(slowest, microseconds_since(start));
    }
    return slowest;
}

int main(int argc, char **argv)
{
    const std::map<std::string, double (*)(bool)> stages = {
        {"clean", clean},       {"own_stream", own_stream},
        {"event", event},       {"legacy_stream", legacy_stream},
        {"busy_gpu", busy_gpu}, {"other_process", other_process},
        {"loading", loading},   {"full_queue", full_queue}};
    const bool cured = argc == 3 && std::strcmp(argv[2], "cured") == 0;
    if (argc != 2 + cured || stages.count(argv[1]) == 0) {
        std::fprintf(stderr, "Usage: stalls CAUSE [cured]\nCauses:");
        for (const auto &stage : stages)
            std::fprintf(stderr, " %s", stage.first.c_str());
        std::fprintf(stderr, "\n");
        return 2;
    }
    const double microseconds = stages.at(argv[1])(cured);
    CHECK(cudaDeviceSynchronize());
    std::printf("wait_us=%.1f\n", microseconds);
    return 0;
}
