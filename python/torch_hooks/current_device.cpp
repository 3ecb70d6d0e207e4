#include "torch_hooks/current_device.h"

#include "torch_hooks/errors.h"

#include <dlfcn.h>
#include <stdexcept>
#include <string>

namespace mp_torch
{
namespace
{

struct Driver {
    int (*get_device)(int *device);
    int (*retain_primary)(void **context, int device);
    int (*push)(void *context);
    int (*pop)(void **context);
};

template <typename Function>
void find(void *library, const char *name, Function &function)
{
    function = library ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
    if (!function)
        throw std::runtime_error(std::string("Millpond: the CUDA driver has no ") + name);
}

// The pool starts the driver, and has the words for whatever prevents that.
Driver load()
{
    millpond_options options = {};
    options.size = sizeof options;
    millpond_status status = millpond_get_options(0, &options);
    if (status != MILLPOND_OK)
        throw_error(status);
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    Driver driver = {};
    find(library, "cuCtxGetDevice", driver.get_device);
    find(library, "cuDevicePrimaryCtxRetain", driver.retain_primary);
    find(library, "cuCtxPushCurrent_v2", driver.push);
    find(library, "cuCtxPopCurrent_v2", driver.pop);
    return driver;
}

const Driver &driver()
{
    static const Driver loaded = load();
    return loaded;
}

} // namespace

// The context is never released. It must outlive the block, and PyTorch keeps its own for good.
CurrentDevice::CurrentDevice(int device)
{
    int current = -1;
    if (driver().get_device(&current) == 0 && current == device)
        return;
    void *context = nullptr;
    int result = driver().retain_primary(&context, device);
    if (result == 0)
        result = driver().push(context);
    if (result != 0)
        throw std::runtime_error("Millpond: cannot use device " + std::to_string(device) +
                                 ": CUDA error " + std::to_string(result));
    has_pushed_ = true;
}

CurrentDevice::~CurrentDevice()
{
    void *context = nullptr;
    if (has_pushed_)
        driver().pop(&context);
}

} // namespace mp_torch
