/* A driver that starts, and has no other call. */
#include "driver/types.h"

CUresult cuInit(unsigned flags)
{
    (void)flags;
    return CUDA_SUCCESS;
}
