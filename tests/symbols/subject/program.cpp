/* Plays the scene that its argument names. */
#include "include/thrust/vector.h"

#include <cstring>
#include <functional>

namespace images
{
INLINED void load_pixels()
{
    cudaMalloc(__LINE__);
}

APART void load()
{
    load_pixels();
}

template <typename Pixel, int channels>
struct Image {
    APART static Pixel *create(const char * /*name*/)
    {
        thrust::device_vector<Pixel> pixels(__LINE__);
        return nullptr;
    }
};
} // namespace images

APART void through_function()
{
    static std::function<void(int)> allocate = cudaMalloc;
    allocate(__LINE__);
}

APART void in_lambda()
{
    [](int line) APART {
        cudaMalloc(line + __LINE__);
    }(0);
}

/* As nvcc writes them. */
APART void __device_stub__Z4bluri(int line)
{
    cudaMalloc(line);
}

APART void blur(int line)
{
    __device_stub__Z4bluri(line);
}

APART void sharpen(int line)
{
    cudaMalloc(line);
}

APART void cudaCheckedMalloc()
{
    cudaMalloc(__LINE__);
}

int main(int argument_count, char **arguments)
{
    const char *scene = argument_count == 2 ? arguments[1] : "";
    if (strcmp(scene, "inlined") == 0)
        images::load();
    if (strcmp(scene, "template") == 0)
        images::Image<float, 3>::create(scene);
    if (strcmp(scene, "function") == 0)
        through_function();
    if (strcmp(scene, "lambda") == 0)
        in_lambda();
    if (strcmp(scene, "stub") == 0)
        blur(__LINE__);
    if (strcmp(scene, "kernel") == 0)
        sharpen(__LINE__);
    if (strcmp(scene, "lookalike") == 0)
        cudaCheckedMalloc();
    if (strcmp(scene, "millpond") == 0)
        millpond_malloc(__LINE__);
    if (strcmp(scene, "framework") == 0)
        framework_add(__LINE__);
    return 0;
}
