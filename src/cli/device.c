#include "cli/device.h"

#include "cli/path.h"
#include "os/error.h"
#include "os/os.h"
#include "os/process.h"
#include "os/size.h"

#include <inttypes.h>
#include <stdio.h>

#define EMULATOR_FROM_COMMAND "../lib/millpond/emulator/" MP_DRIVER_FILE
#define EMULATOR_DEFAULT_BYTES (80 * MP_GIB)
#define EMULATOR_MAX_BYTES (4096 * MP_GIB)
/* More than a context takes of the device. */
#define CONTEXT_BYTES (2 * MP_GIB)

void mp_device_request_size(uint64_t bytes)
{
    if (bytes + CONTEXT_BYTES <= EMULATOR_DEFAULT_BYTES)
        return;
    uint64_t size = mp_min(mp_round_up(bytes + CONTEXT_BYTES, MP_GIB), EMULATOR_MAX_BYTES);
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, size);
    mp_os_suggest_variable("MILLPOND_EMULATOR_MEMORY", text);
}

static bool locate_emulator(struct mp_path *path)
{
    struct mp_os_module command;
    return mp_os_module_at(0, &command) &&
           mp_path_beside(path, command.path, EMULATOR_FROM_COMMAND);
}

/* Leaves the name of the driver that was opened in `path`. */
static millpond_status open_driver(struct mp_device *device, struct mp_path *path)
{
    *path = (struct mp_path){MP_DRIVER_FILE};
    if (mp_driver_open(NULL) == MILLPOND_OK)
        return MILLPOND_OK;
    snprintf(device->fallback_reason, sizeof device->fallback_reason, "%s", millpond_last_error());

    char cause[512] = "cannot find this program's folder";
    if (locate_emulator(path)) {
        if (mp_driver_open(path->text) == MILLPOND_OK)
            return MILLPOND_OK;
        snprintf(cause, sizeof cause, "%s", millpond_last_error());
    }
    return mp_fail(MILLPOND_ERROR_NO_DEVICE, "there is no GPU (%s) and no emulator (%s)",
                   device->fallback_reason, cause);
}

static void detect_emulator(struct mp_device *device, const char *path)
{
    const char *reason = NULL;
    void *library = mp_os_library_open(path, &reason);
    if (!library)
        return;
    device->count_violations =
        (uint64_t(*)(void))mp_os_library_find(library, "millpond_emulator_violations");
    device->describe_violation =
        (const char *(*)(void))mp_os_library_find(library, "millpond_emulator_last_violation");
    device->is_emulated = device->count_violations != NULL;
}

static CUresult enter_context(struct mp_device *device)
{
    CUcontext context = NULL;
    size_t total_bytes = 0;
    CUresult result = mp_cuda.device_get(&device->handle, MP_DEVICE_ORDINAL);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.device_get_name(device->name, (int)sizeof device->name, device->handle);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.primary_retain(&context, device->handle);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.context_push(context);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.mem_get_info(&device->free_bytes, &total_bytes);
    return result;
}

millpond_status mp_device_open(struct mp_device *device)
{
    *device = (struct mp_device){0};
    struct mp_path path;
    millpond_status status = open_driver(device, &path);
    if (status != MILLPOND_OK)
        return status;
    detect_emulator(device, path.text);
    CUresult result = enter_context(device);
    return mp_status_of(result, "open the device");
}
