// What adapters_plugin.dll does for the program that loads it.
#pragma once

#include <millpond/buffer.hpp>
#include <millpond/opencv.hpp>

#include <functional>

struct Plugin {
    void (*install)();
    void (*run_in_scope)(millpond_stream stream, const std::function<void()> &action);
    millpond::device_buffer<char> (*new_buffer)(size_t bytes, millpond_stream stream);
    // That of a StreamAllocator which the DLL destroys at exit.
    cv::cuda::GpuMat::Allocator *(*global_allocator)();
};
