// What the examples share: stopping at an error, reading a count, the clock and a checksum.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call) check_status(call, #call)

// Other threads may be inside CUDA, so this runs no exit handlers.
[[noreturn]] inline void fail(const char *what, const char *why)
{
    std::fprintf(stderr, "%s: %s\n", what, why);
    std::_Exit(1);
}

inline void check_status(cudaError_t status, const char *call)
{
    if (status != cudaSuccess)
        fail(call, cudaGetErrorString(status));
}

// Returns the argument at that position, the fallback if there is none, or 0 if it is no count.
inline int count_argument(int argc, char **argv, int position, int fallback)
{
    constexpr long largest_count = 10000000;
    if (position >= argc)
        return fallback;
    char *end = nullptr;
    long count = std::strtol(argv[position], &end, 10);
    return *end == '\0' && count > 0 && count <= largest_count ? int(count) : 0;
}

using Clock = std::chrono::steady_clock;

inline double microseconds_since(Clock::time_point start)
{
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

inline double percentile(std::vector<double> samples, size_t percent)
{
    std::sort(samples.begin(), samples.end());
    size_t rank = (samples.size() * percent + 99) / 100;
    return samples[rank - 1];
}

struct Checksum {
    uint64_t value = 0xcbf29ce484222325;

    void add(uint64_t word)
    {
        value = (value ^ word) * 0x100000001b3;
        value ^= value >> 29;
    }

    // The size must be a multiple of 8.
    void add_bytes(const void *bytes, size_t size)
    {
        for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
            uint64_t word;
            std::memcpy(&word, static_cast<const char *>(bytes) + offset, sizeof(word));
            add(word);
        }
    }
};
