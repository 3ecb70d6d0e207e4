// C++ has no implicit conversion between pointer types, so these compile only if no cast is needed.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <millpond.h>

extern "C" millpond_status allocate_from_cpp(void **block, cudaStream_t stream)
{
    return millpond_malloc(block, 1, stream);
}

extern "C" millpond_status free_from_cpp(void *block, CUstream stream)
{
    return millpond_free(block, stream);
}
