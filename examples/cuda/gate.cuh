// Keeps a stream busy without a kernel, so that no check depends on speed.
#pragma once

#include "common.cuh"

#include <atomic>
#include <thread>

// Holds back what is queued on a stream from now on, until it is destroyed. Loading a kernel may
// wait for the GPU, so each kernel must have run once before.
class Gate
{
public:
    explicit Gate(cudaStream_t stream)
    {
        CHECK(cudaLaunchHostFunc(stream, wait, &is_open_));
    }

    Gate(const Gate &) = delete;
    Gate &operator=(const Gate &) = delete;

    ~Gate()
    {
        is_open_ = true;
        CHECK(cudaDeviceSynchronize());
    }

private:
    static void wait(void *is_open)
    {
        while (!*static_cast<std::atomic<bool> *>(is_open))
            std::this_thread::yield();
    }

    std::atomic<bool> is_open_{false};
};
