#include "device.h"

#include <dlfcn.h>
#include <string.h>

static const char kernel_source[] = ".version 6.0\n"
                                    ".target sm_50\n"
                                    ".address_size 64\n"
                                    ".visible .entry touch(.param .u64 block)\n"
                                    "{\n"
                                    "    .reg .u64 address;\n"
                                    "    ld.param.u64 address, [block];\n"
                                    "    cvta.to.global.u64 address, address;\n"
                                    "    st.global.u32 [address], 1;\n"
                                    "    ret;\n"
                                    "}\n";

static CUcontext context;
static void *kernel;

/* The library ships no kernels, so its table of driver calls lacks these. */
static CUresult (*module_load)(void **module, const void *image);
static CUresult (*module_get_function)(void **function, void *module, const char *name);
static CUresult (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z,
                          unsigned shared_bytes, CUstream stream, void **arguments, void **extra);

const char *device_cause(CUresult result)
{
    return result == CUDA_SUCCESS ? NULL : mp_driver_error_name(result);
}

const char *device_open(char *name, int name_capacity)
{
    if (mp_driver_open(NULL) != MILLPOND_OK)
        return millpond_last_error();
    CUdevice device = 0;
    CUresult result = mp_cuda.device_get(&device, 0);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.device_get_name(name, name_capacity, device);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.primary_retain(&context, device);
    return result == CUDA_SUCCESS ? device_enter() : device_cause(result);
}

const char *device_enter(void)
{
    return device_cause(mp_cuda.context_push(context));
}

bool device_find_call(const char *name, void *call)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *symbol = driver ? dlsym(driver, name) : NULL;
    memcpy(call, &symbol, sizeof symbol);
    return symbol != NULL;
}

const char *device_load_kernel(void)
{
    if (!device_find_call("cuModuleLoadData", &module_load) ||
        !device_find_call("cuModuleGetFunction", &module_get_function) ||
        !device_find_call("cuLaunchKernel", &launch))
        return "this driver runs no kernels";
    void *module = NULL;
    CUresult result = module_load(&module, kernel_source);
    if (result == CUDA_SUCCESS)
        result = module_get_function(&kernel, module, "touch");
    return device_cause(result);
}

const char *device_launch_kernel(void *block, CUstream stream)
{
    void *arguments[] = {&block};
    return device_cause(launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL));
}
