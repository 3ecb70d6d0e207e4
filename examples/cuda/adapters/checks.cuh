// What the programs that check the C++ adapters share.
#pragma once

#include "../gate.cuh"

#include <millpond.h>

#include <new>

#define EXPECT(condition) ((condition) ? (void)0 : fail(__func__, #condition))

constexpr size_t more_than_any_device = size_t(1) << 42;

inline millpond_stats device_stats()
{
    millpond_stats stats = {};
    stats.size = sizeof stats;
    EXPECT(millpond_get_stats(MILLPOND_ALL_DEVICES, &stats) == MILLPOND_OK);
    return stats;
}

template <typename Action>
void expect_to_run_out(Action action)
{
    try {
        action();
    } catch (const std::bad_alloc &error) {
        EXPECT(std::strstr(error.what(), "out of memory on device 0"));
        return;
    }
    fail(__func__, "nothing was thrown");
}

// Under compute-sanitizer a kernel that is held back holds up the others, so a gate would hang.
inline bool may_hold_streams(int argc, char **argv)
{
    return argc < 2 || std::strcmp(argv[1], "ungated") != 0;
}

// Gives the check a non-blocking stream, and expects it to leave no block behind.
inline void run(const char *name, void (*check)(cudaStream_t))
{
    std::printf("%s: ", name);
    std::fflush(stdout);
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(stream);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaStreamDestroy(stream));
    EXPECT(device_stats().live_blocks == 0);
    EXPECT(millpond_trim(MILLPOND_ALL_DEVICES, 0) == MILLPOND_OK);
    std::puts("ok");
}
