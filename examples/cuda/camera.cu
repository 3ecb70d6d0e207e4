// A camera loop on Millpond. The CPU fills a frame, a region of it goes up to the GPU, a kernel
// removes its noise, the result comes down, and the CPU reads it. With several frames in flight
// these five stages overlap, and a frame takes about as long as the slowest of them alone.
//
// The rule for host buffers: a copy only joins its stream's queue, and touches the buffer when its
// turn comes. So wait for the stream before reading a download or refilling the source of an
// upload. Freeing needs no wait: the pool keeps a block back until the stream has passed the free.
#include "common.cuh"

#include <millpond.h>

#include <array>
#include <atomic>
#include <thread>

constexpr int frame_width = 1024;
constexpr int frame_height = 640;
constexpr int region_width = 960;
constexpr int region_height = 600;
constexpr int region_left = 32;
constexpr int region_top = 20;
constexpr size_t region_bytes = region_width * region_height;
constexpr int largest_radius = 32;
// One for each stage, and one to take up jitter.
constexpr int frames_in_flight = 6;

// Lets CHECK take Millpond's calls too.
static void check_status(millpond_status status, const char *call)
{
    if (status != MILLPOND_OK)
        fail(call, millpond_last_error());
}

// A bilateral filter: the mean of the neighbours, weighted by nearness in place and in brightness.
__global__ void denoise(const uint8_t *noisy, size_t pitch, uint8_t *clean, int radius)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= region_width || y >= region_height)
        return;
    const float place_falloff = 2.0f / float(radius * radius);
    const float brightness_falloff = 1.0f / 800;
    const float centre = noisy[y * pitch + x];
    float sum = 0;
    float weights = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        const uint8_t *row = noisy + min(max(y + dy, 0), region_height - 1) * pitch;
        for (int dx = -radius; dx <= radius; dx++) {
            const float value = row[min(max(x + dx, 0), region_width - 1)];
            const float weight = __expf(-place_falloff * float(dx * dx + dy * dy) -
                                        brightness_falloff * (value - centre) * (value - centre));
            sum += weight * value;
            weights += weight;
        }
    }
    clean[y * region_width + x] = uint8_t(sum / weights + 0.5f);
}

// All that one frame needs on its way. Its own stream keeps its three GPU stages in order, and
// lets them overlap with those of other frames.
class Slot
{
public:
    Slot()
    {
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        // Say what host memory is for, and Millpond picks the kind that suits the machine.
        CHECK(millpond_host_malloc(&frame, frame_width * frame_height, MILLPOND_HOST_UPLOAD_ONLY));
        CHECK(millpond_host_malloc(&result, region_bytes, MILLPOND_HOST_READ_WRITE));
        CHECK(millpond_malloc_pitch(&noisy, &noisy_pitch, region_width, region_height, stream));
        CHECK(millpond_malloc(&clean, region_bytes, stream));
    }

    ~Slot()
    {
        CHECK(millpond_free(clean, stream));
        CHECK(millpond_free(noisy, stream));
        CHECK(millpond_host_free(result, stream));
        CHECK(millpond_host_free(frame, stream));
        CHECK(cudaStreamDestroy(stream));
    }

    Slot(const Slot &) = delete;
    Slot &operator=(const Slot &) = delete;

    // Stands in for the sensor: a scrolling chessboard under noise, eight pixels at a time. It
    // never reads the frame, because reading UPLOAD_ONLY memory may be very slow.
    void fill(int number)
    {
        constexpr uint64_t each_pixel = 0x0101010101010101;
        uint64_t *pixels = static_cast<uint64_t *>(frame);
        uint64_t random = number;
        for (int y = 0; y < frame_height; y++) {
            for (int x = 0; x < frame_width; x += 8) {
                const uint64_t brightness = 48 + 2 * ((x ^ (y + number)) & 64);
                random = random * 6364136223846793005 + 1442695040888963407;
                *pixels++ = brightness * each_pixel + (random & 31 * each_pixel);
            }
        }
    }

    void upload()
    {
        const auto *corner = static_cast<uint8_t *>(frame) + region_top * frame_width + region_left;
        CHECK(millpond_upload_2d(noisy, noisy_pitch, corner, frame_width, region_width,
                                 region_height, stream));
    }

    void filter(int radius)
    {
        const dim3 block(32, 8);
        const dim3 grid((region_width + block.x - 1) / block.x,
                        (region_height + block.y - 1) / block.y);
        denoise<<<grid, block, 0, stream>>>(static_cast<uint8_t *>(noisy), noisy_pitch,
                                            static_cast<uint8_t *>(clean), radius);
        CHECK(cudaGetLastError());
    }

    void download()
    {
        CHECK(millpond_download(result, clean, region_bytes, stream));
    }

    // Queues the three GPU stages. With pinned memory, none of them waits.
    void submit(int radius)
    {
        upload();
        filter(radius);
        download();
    }

    // After this, the result may be read and the frame may be filled again.
    void wait()
    {
        CHECK(cudaStreamSynchronize(stream));
    }

    uint64_t read() const
    {
        Checksum checksum;
        checksum.add_bytes(result, region_bytes);
        return checksum.value;
    }

private:
    cudaStream_t stream = nullptr;
    // On the host.
    void *frame = nullptr;
    void *result = nullptr;
    // On the device.
    void *noisy = nullptr;
    size_t noisy_pitch = 0;
    void *clean = nullptr;
};

// How many frames one thread has finished with. Waiting spins, because waking a thread that sleeps
// takes about 50 us, as long as some stages.
class alignas(128) Progress
{
public:
    void advance()
    {
        frames++;
    }

    void wait_for_frame(int number) const
    {
        while (frames <= number)
            std::this_thread::yield();
    }

private:
    std::atomic<int> frames{0};
};

struct Camera {
    int radius;
    int frames;
    std::array<Slot, frames_in_flight> slots{};

    // Calls step(slot, number) for every frame. The frames take the slots in turn.
    template <class Step>
    void each_frame(Step step)
    {
        for (int number = 0; number < frames; number++)
            step(slots[number % frames_in_flight], number);
    }

    // The mean microseconds of a frame, from the start until the GPU has finished too.
    template <class Run>
    double time(Run run)
    {
        const auto start = Clock::now();
        run();
        for (Slot &slot : slots)
            slot.wait();
        return microseconds_since(start) / frames;
    }
};

// What the CPU read from each frame.
using Results = std::vector<uint64_t>;

static void run_serial(Camera &camera, Results &results)
{
    camera.each_frame([&](Slot &slot, int number) {
        slot.fill(number);
        slot.submit(camera.radius);
        slot.wait();
        results[number] = slot.read();
    });
}

// The same steps on three threads, which pass the slots round in a ring.
static void run_overlapped(Camera &camera, Results &results)
{
    Progress filled, submitted, read;
    std::thread filler([&] {
        camera.each_frame([&](Slot &slot, int number) {
            // The reader waited for this slot's stream, so the last upload from it is over.
            read.wait_for_frame(number - frames_in_flight);
            slot.fill(number);
            filled.advance();
        });
    });
    std::thread submitter([&] {
        camera.each_frame([&](Slot &slot, int number) {
            filled.wait_for_frame(number);
            slot.submit(camera.radius);
            submitted.advance();
        });
    });
    camera.each_frame([&](Slot &slot, int number) {
        submitted.wait_for_frame(number);
        slot.wait();
        results[number] = slot.read();
        read.advance();
    });
    filler.join();
    submitter.join();
}

// Runs each stage flat out over the same slots and streams as the loops, with nothing else going
// on. No loop can beat the slowest of these times, which is returned.
static double time_stages(Camera &camera)
{
    // Volatile, or the compiler may drop a read that nobody uses.
    [[maybe_unused]] volatile uint64_t result = 0;
    double slowest = 0;
    const auto time_alone = [&](const char *name, auto step) {
        const double time = camera.time([&] { camera.each_frame(step); });
        std::printf("%-12s%8.1f us\n", name, time);
        slowest = std::max(slowest, time);
    };
    time_alone("fill", [](Slot &slot, int number) { slot.fill(number); });
    time_alone("upload", [](Slot &slot, int) { slot.upload(); });
    time_alone("kernel", [&](Slot &slot, int) { slot.filter(camera.radius); });
    time_alone("download", [](Slot &slot, int) { slot.download(); });
    time_alone("read", [&](Slot &slot, int) { result = slot.read(); });
    return slowest;
}

// The first use of a kernel, a stream or a page costs more than any later one.
static void warm_up(Camera &camera)
{
    for (Slot &slot : camera.slots) {
        slot.fill(0);
        slot.submit(camera.radius);
        slot.wait();
    }
}

int main(int argc, char **argv)
{
    const int radius = count_argument(argc, argv, 1, 3);
    const int frames = count_argument(argc, argv, 2, 1000);
    if (radius == 0 || radius > largest_radius || frames == 0 || argc > 3) {
        std::fprintf(stderr, "Usage: camera [RADIUS=3, at most %d] [FRAMES=1000]\n",
                     largest_radius);
        return 2;
    }
    Camera camera{radius, frames};
    warm_up(camera);
    std::printf("%d frames of %dx%d, radius %d, %d in flight\n", frames, frame_width, frame_height,
                radius, frames_in_flight);
    const double slowest = time_stages(camera);

    Results expected(frames), results(frames);
    const double serial = camera.time([&] { run_serial(camera, expected); });
    const double overlapped = camera.time([&] { run_overlapped(camera, results); });
    std::printf("%-12s%8.1f us a frame\n", "serial", serial);
    std::printf("%-12s%8.1f us a frame, %.3f times the slowest stage\n", "overlapped", overlapped,
                overlapped / slowest);
    std::fflush(stdout);
    if (results != expected)
        fail("camera", "the overlapped results differ from the serial ones");
    std::printf("The results of both loops are equal.\n");
    return 0;
}
