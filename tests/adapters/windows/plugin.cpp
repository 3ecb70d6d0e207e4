// A DLL that uses the adapters, with a C++ runtime of its own.
#include "plugin.hpp"

// It may follow the adapters, as well as come before them.
#include <windows.h>

static void run_in_scope(millpond_stream stream, const std::function<void()> &action)
{
    const millpond::opencv::StreamScope scope(stream);
    action();
}

static millpond::device_buffer<char> new_buffer(size_t bytes, millpond_stream stream)
{
    return {bytes, stream};
}

static cv::cuda::GpuMat::Allocator *global_allocator()
{
    static const millpond::opencv::StreamAllocator allocator(MILLPOND_ANY_STREAM);
    return allocator.get();
}

extern "C" __declspec(dllexport) const Plugin plugin = {millpond::opencv::install, run_in_scope,
                                                        new_buffer, global_allocator};
