#include "driver/driver.h"

#include "os/error.h"
#include "os/os.h"

struct mp_driver mp_cuda;

struct loader {
    void *library;
    int version;
    /* A call that every driver should have and this one lacks. */
    const char *missing;
};

static mp_function find(struct loader *loader, const char *symbol, int since)
{
    if (since > loader->version)
        return NULL;
    mp_function function = mp_os_library_find(loader->library, symbol);
    if (!function && since == 0)
        loader->missing = symbol;
    return function;
}

static void find_all(struct loader *loader, struct mp_driver *driver)
{
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FIND(field, symbol, since, parameters)                                                     \
    driver->field = (CUresult(*) parameters)find(loader, #symbol, since);
    /* NOLINTEND(bugprone-macro-parentheses) */
    MP_DRIVER_CALLS(FIND)
#undef FIND
}

static const char *error_name(const struct mp_driver *driver, CUresult result)
{
    const char *name = NULL;
    if (!driver->get_error_name || driver->get_error_name(result, &name) != CUDA_SUCCESS || !name)
        return result == CUDA_ERROR_STUB_LIBRARY ? "CUDA_ERROR_STUB_LIBRARY" : "a CUDA error";
    return name;
}

static CUresult start(struct mp_driver *driver)
{
    CUresult result = driver->init(0);
    if (result == CUDA_SUCCESS)
        result = driver->get_version(&driver->version);
    if (result == CUDA_SUCCESS)
        result = driver->device_get_count(&driver->device_count);
    if (result == CUDA_SUCCESS && driver->device_count == 0)
        return CUDA_ERROR_NO_DEVICE;
    return result;
}

millpond_status mp_driver_open(const char *path)
{
    if (mp_cuda.device_count > 0)
        return MILLPOND_OK;
    path = path ? path : MP_DRIVER_FILE;
    const char *reason = NULL;
    struct loader loader = {.library = mp_os_library_open(path, &reason)};
    if (!loader.library)
        return mp_fail(MILLPOND_ERROR_NO_DEVICE, "cannot load the CUDA driver: %s", reason);

    struct mp_driver driver = {0};
    find_all(&loader, &driver);
    if (loader.missing)
        return mp_fail(MILLPOND_ERROR_NO_DEVICE, "%s lacks %s: it is no CUDA 9 or later driver",
                       path, loader.missing);
    CUresult result = start(&driver);
    if (result != CUDA_SUCCESS)
        return mp_fail(MILLPOND_ERROR_NO_DEVICE, "the CUDA driver has no usable device: %s (%d)",
                       error_name(&driver, result), (int)result);

    loader.version = driver.version;
    find_all(&loader, &driver);
    mp_cuda = driver;
    return MILLPOND_OK;
}

mp_function mp_driver_find_in_dropin(const char *symbol)
{
    const char *reason = NULL;
    void *driver = mp_os_library_open(MP_DRIVER_FILE, &reason);
    return driver ? mp_os_library_find(driver, symbol) : NULL;
}

const char *mp_driver_error_name(CUresult result)
{
    return error_name(&mp_cuda, result);
}

millpond_status mp_driver_fail(CUresult result, const char *doing)
{
    if (result == MP_NO_HOST_MEMORY)
        return mp_fail_host_memory();
    millpond_status status =
        result == CUDA_ERROR_OUT_OF_MEMORY ? MILLPOND_ERROR_OUT_OF_MEMORY : MILLPOND_ERROR_DRIVER;
    return mp_fail(status, "cannot %s: %s (%d)", doing, mp_driver_error_name(result), (int)result);
}
