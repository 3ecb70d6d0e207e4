// Watches how much of the current GPU's memory is in use, by any process, as nvidia-smi sees it.
// NVML is opened at run time, because not every toolkit has its header nor every system NVML.
#pragma once

#include "../common.cuh"

#include <dlfcn.h>

#include <atomic>
#include <cmath>
#include <thread>

class MemoryWatch
{
public:
    // Make the context first, so that it counts as part of the baseline.
    MemoryWatch()
    {
        if (!open_nvml() || !read_used(baseline))
            return;
        peak = baseline;
        sampler = std::thread([this] { sample_until_stopped(); });
    }

    // Returns the peak above the baseline in MB, or NaN without NVML.
    double stop()
    {
        if (!sampler.joinable())
            return NAN;
        stopping = true;
        sampler.join();
        return (peak - baseline) / 1e6;
    }

private:
    struct NvmlMemory {
        unsigned long long total;
        unsigned long long free;
        unsigned long long used;
    };

    // A reading takes a lock in the kernel's driver that allocation needs too, so they are rare.
    static constexpr std::chrono::milliseconds period{25};

    bool open_nvml()
    {
        void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
        if (!library)
            return false;
        auto start = reinterpret_cast<int (*)()>(dlsym(library, "nvmlInit_v2"));
        auto find_device = reinterpret_cast<int (*)(const char *, void **)>(
            dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2"));
        get_memory = reinterpret_cast<int (*)(void *, NvmlMemory *)>(
            dlsym(library, "nvmlDeviceGetMemoryInfo"));
        if (!start || !find_device || !get_memory)
            return false;

        // NVML and CUDA number the GPUs differently.
        int ordinal = 0;
        char bus_id[32];
        CHECK(cudaGetDevice(&ordinal));
        CHECK(cudaDeviceGetPCIBusId(bus_id, sizeof(bus_id), ordinal));
        return start() == 0 && find_device(bus_id, &device) == 0;
    }

    bool read_used(size_t &used) const
    {
        NvmlMemory memory;
        if (get_memory(device, &memory) != 0)
            return false;
        used = memory.used;
        return true;
    }

    void sample_until_stopped()
    {
        do {
            std::this_thread::sleep_for(period);
            size_t used = 0;
            if (read_used(used))
                peak = std::max(peak, used);
        } while (!stopping);
    }

    int (*get_memory)(void *, NvmlMemory *) = nullptr;
    void *device = nullptr;
    size_t baseline = 0;
    // The sampler's until it is joined.
    size_t peak = 0;
    std::atomic<bool> stopping{false};
    std::thread sampler;
};
