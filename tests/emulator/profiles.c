/* Profiles and the life of the process. Each test needs a process of its own: name one to run. */
#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static CUresult start(const char *profile)
{
    assert_int_equal(setenv("MILLPOND_EMULATOR_PROFILE", profile, 1), 0);
    return cuda.cuInit(0);
}

static void begin(const char *profile, int expected_version)
{
    int version = 0;
    OK(start(profile));
    OK(cuda.cuDriverGetVersion(&version));
    assert_int_equal(version, expected_version);
    begin_test(NULL);
}

/* Of the current context's device. */
static int attribute(CUdevice_attribute which)
{
    CUdevice device = 0;
    int value = -1;
    OK(cuda.cuCtxGetDevice(&device));
    OK(cuda.cuDeviceGetAttribute(&value, which, device));
    return value;
}

static CUresult try_reserve(size_t bytes)
{
    CUdeviceptr address = 0;
    return cuda.cuMemAddressReserve(&address, bytes, 0, 0, 0);
}

static CUresult try_stream_id(void)
{
    unsigned long long id = 0;
    return cuda.cuStreamGetId(first, &id);
}

static void multi(void **state)
{
    (void)state;
    begin("multi", 13000);
    CUdeviceptr address = reserve(PAGE_BYTES);
    map(address, new_page(PAGE_BYTES));
    CUcontext peer = NULL;
    int can_access = 0;
    OK(cuda.cuDeviceCanAccessPeer(&can_access, 1, 0));
    assert_true(can_access);
    OK(cuda.cuCtxCreate_v2(&peer, 0, 1));

    GIVES(INVALID_VALUE, cuda.cuMemsetD8Async(buffer, 0, 4, NULL));
    expect_violation("device 1 has no write access");
    OK(cuda.cuCtxEnablePeerAccess(primary, 0));
    GIVES(PEER_ACCESS_ALREADY_ENABLED, cuda.cuCtxEnablePeerAccess(primary, 0));
    put(buffer, 1, NULL);

    GIVES(INVALID_VALUE, cuda.cuMemsetD8Async(address, 0, 4, NULL));
    expect_violation("device 1 has no write access");
    OK(grant(address, PAGE_BYTES, 1));
    put(address, 1, NULL);

    OK(cuda.cuMemFree_v2(buffer));
    expect_violation("cuMemFree_v2: unordered work");
}

static void old(void **state)
{
    (void)state;
    begin("old", 10010);
    CUgraph graph = NULL;
    OK(cuda.cuStreamBeginCapture_v2(first, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuda.cuStreamEndCapture(first, &graph));
    GIVES(NOT_SUPPORTED, try_reserve(GIB));
    GIVES(NOT_SUPPORTED, try_stream_id());
    GIVES(NOT_SUPPORTED, cuda.cuUserObjectRelease(NULL, 1));
}

static void cuda11(void **state)
{
    (void)state;
    begin("cuda11", 11080);
    OK(try_reserve(GIB));
    GIVES(NOT_SUPPORTED, try_stream_id());
}

static void cuda12(void **state)
{
    (void)state;
    begin("cuda12", 12000);
    OK(try_stream_id());
    GIVES(NOT_SUPPORTED, cuda.cuCtxRecordEvent(primary, event));
}

static void novmm(void **state)
{
    (void)state;
    begin("novmm", 13000);
    assert_false(attribute(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED));
    GIVES(NOT_SUPPORTED, try_reserve(GIB));
}

static void smallva(void **state)
{
    (void)state;
    begin("smallva", 13000);
    OK(try_reserve(GIB));
    GIVES(OUT_OF_MEMORY, try_reserve(GIB + PAGE_BYTES));
}

static CUresult try_register(void)
{
    static char memory[64];
    return cuda.cuMemHostRegister_v2(memory, sizeof memory, 0);
}

static CUresult try_managed(void)
{
    CUdeviceptr address = 0;
    return cuda.cuMemAllocManaged(&address, MIB, CU_MEM_ATTACH_GLOBAL);
}

static void use_managed_memory(void)
{
    size_t before = free_bytes();
    CUdeviceptr address = 0;
    unsigned is_managed = 0;
    OK(cuda.cuMemAllocManaged(&address, MIB, CU_MEM_ATTACH_GLOBAL));
    OK(cuda.cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address + 4));
    assert_true(is_managed);
    uint32_t *words = (uint32_t *)(uintptr_t)address;
    words[0] = 1;
    put(address + 4, 2, NULL);
    assert_int_equal(get(address, NULL), 1);
    assert_int_equal(words[1], 2);
    GIVES(INVALID_VALUE, cuda.cuMemFreeHost(words));
    OK(cuda.cuMemFree_v2(address));
    assert_int_equal(free_bytes(), before);
}

static void nomap(void **state)
{
    (void)state;
    begin("nomap", 13000);
    CUdeviceptr address = 0;
    assert_false(attribute(CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY));
    assert_false(attribute(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED));
    GIVES(NOT_SUPPORTED, cuda.cuMemHostGetDevicePointer_v2(&address, allocate_pinned(MIB), 0));
    GIVES(NOT_SUPPORTED, try_register());
    GIVES(NOT_SUPPORTED, try_managed());
}

static void drive(void **state)
{
    (void)state;
    begin("drive", 9000);
    assert_false(attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED));
    assert_int_equal(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR), 1);
    assert_true(attribute(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED));
    GIVES(NOT_SUPPORTED, try_register());
    GIVES(NOT_SUPPORTED, try_managed());

    CUcontext integrated = NULL;
    OK(cuda.cuCtxCreate_v2(&integrated, 0, 1));
    assert_true(attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED));
    assert_int_equal(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR), 2);
    assert_false(attribute(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED));
    GIVES(PEER_ACCESS_UNSUPPORTED, cuda.cuCtxEnablePeerAccess(primary, 0));
    use_managed_memory();
}

static void tegra(void **state)
{
    (void)state;
    begin("tegra", 9000);
    assert_true(attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED));
    assert_false(attribute(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED));
    GIVES(NOT_SUPPORTED, try_register());
    use_managed_memory();
    CUstreamCaptureStatus status;
    GIVES(NOT_SUPPORTED, cuda.cuStreamIsCapturing(first, &status));
    close_gate(first);
    GIVES(NOT_READY, cuda.cuStreamQuery(first));
}

static void orin(void **state)
{
    (void)state;
    begin("orin", 12060);
    assert_true(attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED));
    assert_true(attribute(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED));
    OK(try_register());
    use_managed_memory();
}

static void none(void **state)
{
    (void)state;
    int count = 0;
    GIVES(NO_DEVICE, start("none"));
    GIVES(NOT_INITIALIZED, cuda.cuDeviceGetCount(&count));
}

static void variables(void **state)
{
    (void)state;
    GIVES(INVALID_VALUE, start("newest"));
    const char *const bad_sizes[] = {"8GiB", "-1", "0", " 1", "99999999999999999999"};
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(setenv("MILLPOND_EMULATOR_MEMORY", bad_sizes[i], 1), 0);
        GIVES(INVALID_VALUE, start("default"));
    }
    assert_int_equal(setenv("MILLPOND_EMULATOR_MEMORY", "1073741824", 1), 0);
    begin("default", 13000);
    CUdeviceptr address = allocate(GIB - 526 * MIB - PAGE_BYTES);
    assert_int_equal(free_bytes(), 0);
    GIVES(OUT_OF_MEMORY, cuda.cuMemAlloc_v2(&address, 1));
    GIVES(OUT_OF_MEMORY, cuda.cuMemAlloc_v2(&address, SIZE_MAX));
}

static void call_after_the_drivers_exit(void)
{
    if (cuda.cuMemFree_v2(buffer) != CUDA_ERROR_DEINITIALIZED || controls.violations() != 0)
        _exit(EXIT_FAILURE);
}

static void leaving(void **state)
{
    (void)state;
    assert_int_equal(atexit(call_after_the_drivers_exit), 0);
    begin("default", 13000);
    close_gate(first);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multi),     cmocka_unit_test(old),     cmocka_unit_test(cuda11),
        cmocka_unit_test(cuda12),    cmocka_unit_test(novmm),   cmocka_unit_test(smallva),
        cmocka_unit_test(tegra),     cmocka_unit_test(orin),    cmocka_unit_test(none),
        cmocka_unit_test(variables), cmocka_unit_test(leaving), cmocka_unit_test(nomap),
        cmocka_unit_test(drive),
    };
    load_driver();
    for (size_t i = 0; count == 2 && i < sizeof tests / sizeof *tests; i++) {
        const struct CMUnitTest chosen[] = {tests[i]};
        if (strcmp(arguments[1], tests[i].name) == 0)
            return cmocka_run_group_tests(chosen, NULL, NULL);
    }
    print_error("usage: %s TEST\n", arguments[0]);
    return EXIT_FAILURE;
}
