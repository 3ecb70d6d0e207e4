/* The program's calls, through the driver API alone. */
#include "gpu.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check_status(call, #call)

static const char add_indices_ptx[] = ".version 6.3\n"
                                      ".target sm_50\n"
                                      ".address_size 64\n"
                                      ".visible .entry add_indices(.param .u64 words) {\n"
                                      "    .reg .u32 block, width, thread, index, word;\n"
                                      "    .reg .u64 address;\n"
                                      "    mov.u32 block, %ctaid.x;\n"
                                      "    mov.u32 width, %ntid.x;\n"
                                      "    mov.u32 thread, %tid.x;\n"
                                      "    mad.lo.u32 index, block, width, thread;\n"
                                      "    ld.param.u64 address, [words];\n"
                                      "    mad.wide.u32 address, index, 4, address;\n"
                                      "    ld.u32 word, [address];\n"
                                      "    add.u32 word, word, index;\n"
                                      "    st.u32 [address], word;\n"
                                      "    ret;\n"
                                      "}\n";

static CUfunction add_indices;

static void check_status(CUresult status, const char *call)
{
    if (status == CUDA_SUCCESS)
        return;
    const char *why = NULL;
    cuGetErrorString(status, &why);
    fprintf(stderr, "%s: %s\n", call, why ? why : "unknown error");
    exit(1);
}

void gpu_start(void)
{
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, add_indices_ptx));
    CHECK(cuModuleGetFunction(&add_indices, module, "add_indices"));
}

void *gpu_allocate(size_t bytes)
{
    CUdeviceptr block;
    CHECK(cuMemAlloc(&block, bytes));
    return (void *)block;
}

void *gpu_allocate_pitched(size_t row_bytes, size_t rows)
{
    CUdeviceptr block;
    size_t pitch;
    CHECK(cuMemAllocPitch(&block, &pitch, row_bytes, rows, sizeof(uint32_t)));
    return (void *)block;
}

void *gpu_allocate_pinned(size_t bytes)
{
    void *block;
    CHECK(cuMemAllocHost(&block, bytes));
    return block;
}

void gpu_free(void *block)
{
    CHECK(cuMemFree((CUdeviceptr)block));
}

void gpu_free_pinned(void *block)
{
    CHECK(cuMemFreeHost(block));
}

void gpu_copy(void *target, const void *source, size_t bytes)
{
    CHECK(cuMemcpy((CUdeviceptr)target, (CUdeviceptr)source, bytes));
}

void gpu_add_indices(void *words, unsigned count)
{
    void *arguments[] = {&words};
    CHECK(cuLaunchKernel(add_indices, count / GPU_THREADS_PER_BLOCK, 1, 1, GPU_THREADS_PER_BLOCK, 1,
                         1, 0, NULL, arguments, NULL));
}
