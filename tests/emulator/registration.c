/* Pinning the program's own memory. These tests hold on a real driver too. */
#include "support.h"

#include <string.h>

static void registered_memory_is_described_as_pinned(void **state)
{
    (void)state;
    char *host = new_registered(MIB);
    unsigned type = 0;
    unsigned is_managed = 1;
    CUdeviceptr start = 0;
    size_t bytes = 0;
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&type, &is_managed, &start, &bytes};
    OK(cuda.cuPointerGetAttributes(4, asked, answers, (uintptr_t)host + 4096));
    assert_int_equal(type, CU_MEMORYTYPE_HOST);
    assert_false(is_managed);
    assert_int_equal(start, (uintptr_t)host);
    assert_int_equal(bytes, MIB);
    OK(cuda.cuMemHostGetDevicePointer_v2(&start, host + 8, 0));
    assert_int_equal(start, (uintptr_t)host + 8);
    OK(cuda.cuMemGetAddressRange_v2(&start, &bytes, (uintptr_t)host + 4096));
    assert_int_equal(start, (uintptr_t)host);

    OK(cuda.cuMemHostUnregister(host));
    OK(cuda.cuPointerGetAttributes(4, asked, answers, (uintptr_t)host));
    assert_int_equal(type, 0);
    free_pageable(host, MIB);
}

static unsigned long long buffer_id(const void *pointer)
{
    unsigned long long id = 0;
    OK(cuda.cuPointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, (uintptr_t)pointer));
    return id;
}

static void each_registration_has_its_own_id(void **state)
{
    (void)state;
    char *host = new_registered(MIB);
    unsigned long long earlier = buffer_id(host);
    OK(cuda.cuMemHostUnregister(host));
    OK(cuda.cuMemHostRegister_v2(host, MIB, 0));
    assert_int_not_equal(buffer_id(host), earlier);
    free_registered(host, MIB);
}

static void misuse_is_refused(void **state)
{
    (void)state;
    char *host = new_pageable(2 * MIB);
    GIVES(INVALID_VALUE, cuda.cuMemHostRegister_v2(NULL, MIB, 0));
    GIVES(INVALID_VALUE, cuda.cuMemHostRegister_v2(host, 0, 0));
    OK(cuda.cuMemHostRegister_v2(host, MIB, 0));
    GIVES(HOST_MEMORY_ALREADY_REGISTERED, cuda.cuMemHostRegister_v2(host, MIB, 0));
    GIVES(HOST_MEMORY_ALREADY_REGISTERED, cuda.cuMemHostRegister_v2(host + MIB / 2, MIB, 0));
    GIVES(INVALID_VALUE, cuda.cuMemFreeHost(host));
    GIVES(INVALID_VALUE, cuda.cuMemHostUnregister(host + MIB / 2));
    OK(cuda.cuMemHostUnregister(host));
    GIVES(HOST_MEMORY_NOT_REGISTERED, cuda.cuMemHostUnregister(host));
    free_pageable(host, 2 * MIB);
}

static void registering_does_not_wait_and_uploads_read_in_turn(void **state)
{
    (void)state;
    close_gate(first);
    uint32_t *host = new_registered(MIB);
    *host = 1;
    OK(cuda.cuMemcpyHtoDAsync_v2(buffer, host, sizeof *host, first));
    *host = 2;
    open_gates();
    assert_int_equal(get(buffer, first), 2);
    free_registered(host, MIB);
}

static void unregistering_waits_for_every_stream(void **state)
{
    (void)state;
    char *host = new_registered(MIB);
    pause_stream(second);
    free_registered(host, MIB);
    OK(cuda.cuStreamQuery(second));
}

static void a_global_capture_forbids_registering(void **state)
{
    (void)state;
    char *host = new_pageable(MIB);
    CUgraph graph = NULL;
    OK(cuda.cuStreamBeginCapture_v2(first, CU_STREAM_CAPTURE_MODE_GLOBAL));
    GIVES(STREAM_CAPTURE_UNSUPPORTED, cuda.cuMemHostRegister_v2(host, MIB, 0));
    GIVES(STREAM_CAPTURE_INVALIDATED, cuda.cuStreamEndCapture(first, &graph));

    OK(cuda.cuStreamBeginCapture_v2(first, CU_STREAM_CAPTURE_MODE_RELAXED));
    OK(cuda.cuMemHostRegister_v2(host, MIB, 0));
    OK(cuda.cuStreamEndCapture(first, &graph));
    OK(cuda.cuGraphDestroy(graph));
    free_registered(host, MIB);
}

static void a_context_takes_its_registrations_and_leaves_the_memory(void **state)
{
    (void)state;
    CUcontext context = NULL;
    OK(cuda.cuCtxCreate_v2(&context, 0, 0));
    char *host = new_registered(MIB);
    memset(host, 7, MIB);
    OK(cuda.cuCtxDestroy_v2(context));
    OK(cuda.cuCtxSetCurrent(primary));
    assert_int_equal(host[MIB - 1], 7);
    OK(cuda.cuMemHostRegister_v2(host, MIB, 0));
    free_registered(host, MIB);
}

static void expect_overrun(CUresult result)
{
    GIVES(INVALID_VALUE, result);
    if (controls.violations)
        expect_violation("is not mapped");
}

static void a_copy_may_not_run_out_of_a_registration(void **state)
{
    (void)state;
    char *host = new_pageable(2 * MIB);
    OK(cuda.cuMemHostRegister_v2(host, MIB, 0));
    expect_overrun(cuda.cuMemcpyHtoDAsync_v2(buffer, host + MIB / 2, MIB, first));
    expect_overrun(cuda.cuMemcpyDtoH_v2(host + MIB / 2, buffer, MIB));
    OK(cuda.cuMemHostRegister_v2(host + MIB, MIB, 0));
    expect_overrun(cuda.cuMemcpyHtoDAsync_v2(buffer, host + MIB / 2, MIB, first));
    OK(cuda.cuMemHostUnregister(host + MIB));
    free_registered(host, 2 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(registered_memory_is_described_as_pinned),
        TEST(each_registration_has_its_own_id),
        TEST(misuse_is_refused),
        TEST(registering_does_not_wait_and_uploads_read_in_turn),
        TEST(unregistering_waits_for_every_stream),
        TEST(a_global_capture_forbids_registering),
        TEST(a_context_takes_its_registrations_and_leaves_the_memory),
        TEST(a_copy_may_not_run_out_of_a_registration),
    };
    load_driver();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
