/* The shape of an allocation in PyTorch. */
#include "calls.h"

namespace c10::cuda
{
APART void raw_alloc(int line)
{
    cuMemAlloc(line);
}
} // namespace c10::cuda

namespace at::native
{
APART void empty_cuda(int line)
{
    c10::cuda::raw_alloc(line);
}

APART void add(int line)
{
    empty_cuda(line);
}
} // namespace at::native

void framework_add(int line)
{
    at::native::add(line);
}
