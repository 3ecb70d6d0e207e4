// An OpenCV pipeline with many short-lived GpuMats. Each thread has a stream, and makes 800
// temporaries (500 MB) a frame, of which at most 25 are alive, and releases them in random order.
#include "worker.hpp"

#include <millpond/opencv.hpp>

#include <pthread.h>

#include <atomic>
#include <exception>
#include <optional>
#include <string>
#include <thread>

namespace
{

constexpr int most_threads = 256;
constexpr std::chrono::milliseconds sampling_interval(10);

constexpr char usage[] = "Usage: opencv_pipeline MODE [FRAMES=10] [THREADS=8]\n"
                         "  default   OpenCV's own allocator\n"
                         "  prealloc  every temporary is allocated beforehand\n"
                         "  pooled    millpond::opencv::install()\n"
                         "  bound     that, and a StreamScope in each thread\n";

struct Options {
    std::string mode;
    int frames;
    int threads;
};

struct Outcome {
    uint64_t checksum;
    int varied_taps;
};

size_t device_used_bytes()
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    return total_bytes - free_bytes;
}

// Samples the whole device's memory, from when the context has been made.
class PeakWatch
{
public:
    const size_t start_bytes = device_used_bytes();

    size_t stop()
    {
        is_done_ = true;
        sampler_.join();
        return std::max(peak_bytes_, device_used_bytes());
    }

private:
    void sample()
    {
        while (!is_done_) {
            peak_bytes_ = std::max(peak_bytes_, device_used_bytes());
            std::this_thread::sleep_for(sampling_interval);
        }
    }

    size_t peak_bytes_ = start_bytes;
    std::atomic<bool> is_done_{false};
    std::thread sampler_{&PeakWatch::sample, this};
};

// All threads meet four times: when warm, when the clock has started, when they have finished, and
// when the memory has been read for the last time.
Outcome work(const Options &options, const Plan &plan, int number, pthread_barrier_t &meeting)
try {
    Worker worker(plan, number);
    std::optional<millpond::opencv::StreamScope> scope;
    if (options.mode == "bound")
        scope.emplace(worker.stream());
    if (options.mode == "prealloc")
        worker.preallocate();
    worker.run_frame(0);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    for (int frame = 1; frame <= options.frames; frame++)
        worker.run_frame(frame);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    return {worker.checksum(), worker.count_varied_taps()};
} catch (const std::exception &error) {
    fail("opencv_pipeline", error.what());
}

void print_outcomes(const Plan &plan, const std::vector<Outcome> &outcomes)
{
    Checksum checksum;
    int varied_taps = 0;
    for (const Outcome &outcome : outcomes) {
        checksum.add(outcome.checksum);
        varied_taps += outcome.varied_taps;
    }
    const size_t taps = std::count_if(plan.steps.begin(), plan.steps.end(),
                                      [](const Step &step) { return step.tap >= 0; });
    std::printf("varied_taps=%d/%zu checksum=%016" PRIx64 "\n", varied_taps, taps * outcomes.size(),
                checksum.value);
}

void measure(const Options &options)
{
    const Plan plan = choose_plan();
    PeakWatch watch;
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, nullptr, options.threads + 1);
    std::vector<Outcome> outcomes(options.threads);
    std::vector<std::thread> threads(options.threads);
    for (int number = 0; number < options.threads; number++)
        threads[number] =
            std::thread([&, number] { outcomes[number] = work(options, plan, number, meeting); });

    pthread_barrier_wait(&meeting);
    const Clock::time_point start = Clock::now();
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    const double seconds = microseconds_since(start) / 1e6;
    const size_t peak_bytes = watch.stop();
    pthread_barrier_wait(&meeting);
    for (std::thread &thread : threads)
        thread.join();
    pthread_barrier_destroy(&meeting);

    const int frames = options.frames * options.threads;
    std::printf("mode=%s threads=%d frames=%d seconds=%.3f fps=%.2f peak_mb=%.0f "
                "peak_over_start_mb=%.0f ",
                options.mode.c_str(), options.threads, frames, seconds, frames / seconds,
                double(peak_bytes) / 1e6, double(peak_bytes - watch.start_bytes) / 1e6);
    print_outcomes(plan, outcomes);
}

} // namespace

int main(int argc, char **argv)
try {
    const Options options = {argc > 1 ? argv[1] : "", count_argument(argc, argv, 2, 10),
                             count_argument(argc, argv, 3, 8)};
    const bool is_pooled = options.mode == "pooled" || options.mode == "bound";
    const bool is_known = is_pooled || options.mode == "default" || options.mode == "prealloc";
    if (!is_known || options.frames == 0 || options.threads == 0 ||
        options.threads > most_threads || argc > 4) {
        std::fputs(usage, stderr);
        return 2;
    }
    if (is_pooled)
        millpond::opencv::install();
    measure(options);
    return 0;
} catch (const std::exception &error) {
    fail("opencv_pipeline", error.what());
}
