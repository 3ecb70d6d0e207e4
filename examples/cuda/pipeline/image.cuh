// Pitched images on the device, and the kernel that makes one from others.
#pragma once

#include "../common.cuh"
#include "plan.cuh"

struct Image {
    uint8_t *pixels = nullptr;
    size_t pitch = 0;
    Size size = {};
    Format format = Format::gray;

    __device__ float load(int x, int y, int channel) const
    {
        const uint8_t *row = pixels + y * pitch;
        if (format == Format::real)
            return reinterpret_cast<const float *>(row)[x];
        return row[x * int(format) + channel];
    }

    __device__ void store(int x, int y, int channel, float value) const
    {
        uint8_t *row = pixels + y * pitch;
        if (format == Format::real)
            reinterpret_cast<float *>(row)[x] = value;
        else
            row[x * int(format) + channel] = uint8_t(__float2uint_rn(value));
    }
};

// Every operation maps values from 0 to 255 into the same range.
__device__ inline float compute(Operation operation, const Image &first, const Image &second,
                                Size size, int x, int y, int channel)
{
    switch (operation) {
    case Operation::resize:
        return first.load(x * first.size.width / size.width, y * first.size.height / size.height,
                          channel);
    case Operation::invert:
        return 255 - first.load(x, y, channel);
    case Operation::blend:
        return 0.75f * first.load(x, y, channel) + 0.25f * second.load(x, y, channel);
    case Operation::difference:
        return fabsf(first.load(x, y, channel) - second.load(x, y, channel));
    case Operation::merge:
        return channel == 1 ? second.load(x, y, 0) : first.load(x, y, 0);
    case Operation::to_gray:
        return 0.25f * (first.load(x, y, 0) + first.load(x, y, 2)) + 0.5f * first.load(x, y, 1);
    default:
        return first.load(x, y, channel);
    }
}

// Writes every pixel of the result, so nothing depends on what its memory held before.
static __global__ void transform(Operation operation, Image first, Image second, Image result)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= result.size.width || y >= result.size.height)
        return;
    int channels = result.format == Format::color ? 3 : 1;
    for (int channel = 0; channel < channels; channel++)
        result.store(x, y, channel, compute(operation, first, second, result.size, x, y, channel));
}

inline Image allocate_result(const Step &step)
{
    Image image;
    image.size = step.size;
    image.format = step.format;
    CHECK(cudaMallocPitch(&image.pixels, &image.pitch, step.row_bytes(), step.size.height));
    return image;
}

inline void launch_transform(Operation operation, const Image &first, const Image &second,
                             const Image &result, cudaStream_t stream)
{
    const dim3 tile(32, 8);
    const dim3 grid((result.size.width + tile.x - 1) / tile.x,
                    (result.size.height + tile.y - 1) / tile.y);
    transform<<<grid, tile, 0, stream>>>(operation, first, second, result);
    CHECK(cudaGetLastError());
}
