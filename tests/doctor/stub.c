/* Like the toolkit's stub library: every call is there, and refuses. */
#include "driver/calls.h"
#include "driver/types.h"

#define REFUSE(field, symbol, since, parameters)                                                   \
    CUresult symbol(void)                                                                          \
    {                                                                                              \
        return CUDA_ERROR_STUB_LIBRARY;                                                            \
    }
MP_DRIVER_CALLS(REFUSE)
