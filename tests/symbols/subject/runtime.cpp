/* The CUDA runtime and Millpond, as static libraries without debugging information. */
#include "calls.h"

extern "C" APART void libcudart_static_4f2a(int line)
{
    cuMemAlloc(line);
}

void cudaMalloc(int line)
{
    libcudart_static_4f2a(line);
}

static APART void take_nearby(int line)
{
    cuMemAlloc(line);
}

extern "C" APART void mp_allocate(int line)
{
    take_nearby(line);
}

void millpond_malloc(int line)
{
    mp_allocate(line);
}
