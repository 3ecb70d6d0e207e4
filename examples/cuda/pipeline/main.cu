// An image pipeline written the way OpenCV's GpuMat invites: each of 8 threads has a stream and
// makes 800 temporaries (500 MB) a frame, of which at most 25 are alive. A temporary is freed
// while the kernel that reads it may still be queued, which is right only because free waits.
#include "image.cuh"
#include "memory_watch.cuh"

#include <pthread.h>

// The camera pans over a scene that is this many pixels wider and higher than its view.
constexpr int margin = 64;
constexpr int scene_pitch = (camera_size.width + margin) * int(Format::color);
constexpr int scene_bytes = (camera_size.height + margin) * scene_pitch;

class Worker
{
public:
    Checksum checksum;

    Worker(const Plan &plan, int number) : plan(plan), images(temporaries_per_frame)
    {
        CHECK(cudaStreamCreate(&stream));
        CHECK(cudaMallocHost(&scene, scene_bytes));
        CHECK(cudaMallocHost(&taps, plan.tap_bytes));
        Random random{uint64_t(1000 + number)};
        std::generate_n(scene, scene_bytes, [&] { return uint8_t(random.below(256)); });
        std::fill_n(taps, plan.tap_bytes, 0);
    }

    Worker(const Worker &) = delete;

    ~Worker()
    {
        CHECK(cudaFreeHost(taps));
        CHECK(cudaFreeHost(scene));
        CHECK(cudaStreamDestroy(stream));
    }

    void process(int frame)
    {
        for (int index = 0; index < temporaries_per_frame; index++) {
            const Step &step = plan.steps[index];
            Image &result = images[index] = allocate_result(step);
            if (step.operation == Operation::upload)
                upload(frame, step, result);
            else
                launch_transform(step.operation, images[step.first], images[step.second], result,
                                 stream);
            if (step.tap >= 0)
                download_tap(step, result);
            if (step.releases_first)
                CHECK(cudaFree(images[step.first].pixels));
        }
        for (int index : plan.alive)
            CHECK(cudaFree(images[index].pixels));
        CHECK(cudaStreamSynchronize(stream));
        checksum.add_bytes(taps, plan.tap_bytes);
    }

private:
    void upload(int frame, const Step &step, const Image &image)
    {
        int left = frame % margin;
        int top = frame / margin % margin;
        const uint8_t *view = scene + top * scene_pitch + left * int(Format::color);
        CHECK(cudaMemcpy2DAsync(image.pixels, image.pitch, view, scene_pitch, step.row_bytes(),
                                step.size.height, cudaMemcpyHostToDevice, stream));
    }

    void download_tap(const Step &step, const Image &image)
    {
        const uint8_t *row = image.pixels + step.size.height / 2 * image.pitch;
        CHECK(cudaMemcpy2DAsync(taps + step.tap, step.row_bytes(), row, image.pitch,
                                step.row_bytes(), 1, cudaMemcpyDeviceToHost, stream));
    }

    const Plan &plan;
    std::vector<Image> images;
    cudaStream_t stream = nullptr;
    uint8_t *scene = nullptr;
    uint8_t *taps = nullptr;
};

struct Outcome {
    uint64_t checksum;
    Clock::time_point start;
    Clock::time_point end;
};

// The gate keeps every thread's warm-up and clean-up out of the others' timed frames.
static Outcome run_worker(const Plan &plan, int number, int frames, pthread_barrier_t *gate)
{
    Worker worker(plan, number);
    worker.process(0);
    pthread_barrier_wait(gate);
    const auto start = Clock::now();
    for (int frame = 1; frame <= frames; frame++)
        worker.process(frame);
    const auto end = Clock::now();
    pthread_barrier_wait(gate);
    return {worker.checksum.value, start, end};
}

static Outcome run_workers(const Plan &plan, int count, int frames)
{
    pthread_barrier_t gate;
    pthread_barrier_init(&gate, nullptr, count);
    std::vector<Outcome> outcomes(count);
    std::vector<std::thread> threads;
    for (int number = 0; number < count; number++)
        threads.emplace_back(
            [&, number] { outcomes[number] = run_worker(plan, number, frames, &gate); });
    for (std::thread &thread : threads)
        thread.join();
    pthread_barrier_destroy(&gate);

    Checksum checksum;
    Outcome whole = outcomes[0];
    for (const Outcome &outcome : outcomes) {
        checksum.add(outcome.checksum);
        whole.start = std::min(whole.start, outcome.start);
        whole.end = std::max(whole.end, outcome.end);
    }
    whole.checksum = checksum.value;
    return whole;
}

int main(int argc, char **argv)
{
    const int frames = count_argument(argc, argv, 1, 10);
    const int threads = count_argument(argc, argv, 2, 8);
    if (frames == 0 || threads == 0 || argc > 3) {
        std::fprintf(stderr, "Usage: pipeline [FRAMES_PER_THREAD=10] [THREADS=8]\n");
        return 2;
    }
    const Plan plan = choose_plan();
    CHECK(cudaFree(nullptr));
    MemoryWatch watch;
    const Outcome outcome = run_workers(plan, threads, frames);
    const double peak = watch.stop();

    const double seconds = std::chrono::duration<double>(outcome.end - outcome.start).count();
    std::printf("checksum=%016" PRIx64 " frames_per_second=%.2f peak_mb=%.0f\n", outcome.checksum,
                double(frames) * threads / seconds, peak);
    return 0;
}
