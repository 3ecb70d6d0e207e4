/* The driver, its devices and the variables; or what is missing, and what to check. */
#include "cli/doctor_exam.h"

#include "os/command.h"
#include "os/os.h"

#include <stdlib.h>
#include <string.h>

#define VARIABLE_ADVICE "Correct the variable, or unset it."
#define REPEAT_ADVICE "Check that CUDA_VISIBLE_DEVICES names each GPU only once."

/* Told apart by the words of mp_driver_open, which end in the driver's result. The last is any. */
static const struct diagnosis {
    const char *symptom;
    enum mp_doctor_fault fault;
    const char *advice;
} diagnoses[] = {
#if defined(_WIN32)
    {"cannot load", MP_FAULT_NO_DRIVER,
     "Install NVIDIA's driver, which puts " MP_DRIVER_FILE " in the System32 folder. Remove any "
     "other file of that name from the program's folder."},
    {" lacks ", MP_FAULT_BROKEN_DRIVER,
     "That library is damaged or too old. Remove it if it is in the program's folder, or else "
     "reinstall NVIDIA's driver."},
    {"(34)", MP_FAULT_BROKEN_DRIVER,
     "That library is the toolkit's stub, which is only for linking. Remove it from the program's "
     "folder, and install NVIDIA's driver if there is no other."},
    {"(100)", MP_FAULT_NO_DEVICE,
     "Check that `nvidia-smi` lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it."},
    {"(101)", MP_FAULT_NO_DEVICE, REPEAT_ADVICE},
    {"", MP_FAULT_BROKEN_DRIVER,
     "Check that `nvidia-smi` works and that Device Manager shows no fault. Restart after an "
     "upgrade."},
#else
    {"cannot load", MP_FAULT_NO_DRIVER,
     "Install NVIDIA's driver, and check that `ldconfig -p` or LD_LIBRARY_PATH leads to a "
     "sound " MP_DRIVER_FILE
     ". A container needs the host's, as `docker run --gpus all` gives it."},
    {" lacks ", MP_FAULT_BROKEN_DRIVER,
     "That library is a stub, damaged or too old. Take its folder off LD_LIBRARY_PATH, or "
     "reinstall NVIDIA's driver."},
    {"(34)", MP_FAULT_BROKEN_DRIVER,
     "That library is the toolkit's stub, which is only for linking. Take its folder off "
     "LD_LIBRARY_PATH, and install NVIDIA's driver if there is no other."},
    {"(100)", MP_FAULT_NO_DEVICE,
     "Check that `nvidia-smi` lists a GPU, that CUDA_VISIBLE_DEVICES does not hide it, and that "
     "this user may open /dev/nvidia*."},
    {"(101)", MP_FAULT_NO_DEVICE, REPEAT_ADVICE},
    {"(802)", MP_FAULT_BROKEN_DRIVER,
     "The system is not ready. With NVSwitch, check that nvidia-fabricmanager is running."},
    {"(803)", MP_FAULT_BROKEN_DRIVER,
     "The library and the kernel module are of different versions. Reboot after an upgrade, and "
     "take any cuda/compat folder off LD_LIBRARY_PATH."},
    {"(804)", MP_FAULT_BROKEN_DRIVER,
     "This GPU cannot use a compatibility library. Take cuda/compat off the library path."},
    {"", MP_FAULT_BROKEN_DRIVER,
     "Check that `nvidia-smi` works and that the nvidia_uvm module is loaded, and read `dmesg`."},
#endif
};

static bool diagnose(struct mp_doctor_report *report)
{
    const char *cause = millpond_last_error();
    if (report->is_emulated && strstr(cause, "CUDA_ERROR_INVALID_VALUE")) {
        mp_fail(MILLPOND_ERROR_INVALID_VALUE, "a MILLPOND_EMULATOR_* variable has a bad value");
        return mp_doctor_fail(report, MP_FAULT_BAD_VARIABLE, VARIABLE_ADVICE);
    }
    const struct diagnosis *diagnosis = diagnoses;
    while (!strstr(cause, diagnosis->symptom))
        diagnosis++;
    return mp_doctor_fail(report, diagnosis->fault, diagnosis->advice);
}

static void identify_library(struct mp_doctor_report *report)
{
    const char *reason = NULL;
    void *library = mp_os_library_open(MP_DRIVER_FILE, &reason);
    if (!library)
        return;
    const char *path = mp_os_library_path(library);
    report->driver_path = path ? path : MP_DRIVER_FILE;
    report->is_emulated = mp_os_library_find(library, "millpond_emulator_violations") != NULL;
}

/* A driver refuses the attributes that are newer than itself. */
static int attribute_of(CUdevice device, CUdevice_attribute attribute)
{
    int value = 0;
    return mp_cuda.device_get_attribute(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

static CUresult describe(int ordinal, struct mp_doctor_device *device)
{
    static const CUdevice_attribute attributes[MP_FEATURE_COUNT] = {
        [MP_FEATURE_INTEGRATED] = CU_DEVICE_ATTRIBUTE_INTEGRATED,
        [MP_FEATURE_VIRTUAL_MEMORY] = CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
        [MP_FEATURE_MEMORY_POOLS] = CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
        [MP_FEATURE_HOST_MAPPING] = CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY,
        [MP_FEATURE_HOST_REGISTRATION] = CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,
        [MP_FEATURE_MANAGED_MEMORY] = CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY,
        [MP_FEATURE_CONCURRENT_MANAGED_ACCESS] = CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
        [MP_FEATURE_PAGEABLE_ACCESS] = CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
    };
    CUdevice handle = 0;
    CUresult result = mp_cuda.device_get(&handle, ordinal);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.device_get_name(device->name, (int)sizeof device->name - 1, handle);
    if (result != CUDA_SUCCESS)
        return result;
    device->major = attribute_of(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    device->minor = attribute_of(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    for (size_t i = 0; i < MP_FEATURE_COUNT; i++)
        device->has[i] = attribute_of(handle, attributes[i]) != 0;
    return mp_cuda.device_total_mem(&device->total_bytes, handle);
}

static bool list_devices(struct mp_doctor_report *report)
{
    report->devices = calloc((size_t)mp_cuda.device_count, sizeof *report->devices);
    if (!report->devices) {
        mp_fail_host_memory();
        return mp_doctor_fail(report, MP_FAULT_FAILED, "Free some host memory.");
    }
    for (; report->device_count < mp_cuda.device_count; report->device_count++) {
        CUresult result = describe(report->device_count, &report->devices[report->device_count]);
        if (mp_status_of(result, "describe a device") != MILLPOND_OK)
            return mp_doctor_fail(report, MP_FAULT_FAILED,
                                  "Check the next GPU in `nvidia-smi`, or hide it with "
                                  "CUDA_VISIBLE_DEVICES.");
    }
    if (report->ordinal < report->device_count)
        return true;
    mp_fail(MILLPOND_ERROR_INVALID_VALUE, "there is no device %d: the last is %d", report->ordinal,
            report->device_count - 1);
    return mp_doctor_fail(report, MP_FAULT_BAD_DEVICE,
                          "Name a listed device. CUDA_VISIBLE_DEVICES may hide others.");
}

static bool check_variables(struct mp_doctor_report *report)
{
    millpond_options options = {.size = sizeof options};
    millpond_status status = millpond_get_options(report->ordinal, &options);
    if (status == MILLPOND_OK)
        status = millpond_get_options(MILLPOND_HOST, &options);
    if (status == MILLPOND_ERROR_INVALID_VALUE)
        return mp_doctor_fail(report, MP_FAULT_BAD_VARIABLE, VARIABLE_ADVICE);
    return status == MILLPOND_OK || diagnose(report);
}

bool mp_doctor_survey(struct mp_doctor_report *report)
{
    identify_library(report);
    if (mp_driver_open(NULL) != MILLPOND_OK)
        return diagnose(report);
    report->driver_version = mp_cuda.version;
    return list_devices(report) && check_variables(report);
}
