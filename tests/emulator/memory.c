/* Plain, pinned and virtual memory, as a real driver has them. */
#include "support.h"

#include <string.h>
#include <time.h>

static size_t cost_of(size_t bytes)
{
    size_t before = free_bytes();
    allocate(bytes);
    return before - free_bytes();
}

static void plain_allocations_are_rounded_and_packed(void **state)
{
    (void)state;
    assert_int_equal(cost_of(4000), 2 * MIB);
    assert_int_equal(cost_of(18000), 0);
    assert_int_equal(cost_of(MIB + 1), 0);
    assert_int_equal(cost_of(MIB + 1), 2 * MIB);
    size_t total = 0;
    for (int i = 0; i < 6; i++)
        total += cost_of(700 << 10);
    assert_int_equal(total, 4 * MIB);
    assert_int_equal(cost_of(3 * MIB), 4 * MIB);

    CUdeviceptr address = 0;
    size_t pitch = 0;
    OK(cuda.cuMemAllocPitch_v2(&address, &pitch, 513, 3, 4));
    assert_int_equal(pitch, 1024);
    assert_int_equal(address % 512, 0);
}

static void a_double_or_interior_free_is_refused(void **state)
{
    (void)state;
    size_t before = free_bytes();
    GIVES(INVALID_VALUE, cuda.cuMemFree_v2(buffer + 512));
    OK(cuda.cuMemFree_v2(buffer));
    GIVES(INVALID_VALUE, cuda.cuMemFree_v2(buffer));
    assert_int_equal(free_bytes(), before + PAGE_BYTES);
}

/* Long enough that a free which did not wait would return first. */
static void dawdle(void *has_finished)
{
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    atomic_store((atomic_int *)has_finished, 1);
}

static void frees_wait_for_all_streams(void **state)
{
    (void)state;
    static atomic_int has_finished[2];
    void *pinned = allocate_pinned(1024);
    OK(cuda.cuLaunchHostFunc(first, dawdle, &has_finished[0]));
    OK(cuda.cuMemFree_v2(buffer));
    assert_true(atomic_load(&has_finished[0]));
    OK(cuda.cuLaunchHostFunc(first, dawdle, &has_finished[1]));
    OK(cuda.cuMemFreeHost(pinned));
    assert_true(atomic_load(&has_finished[1]));
}

static void allocations_and_virtual_memory_wait_for_nothing(void **state)
{
    (void)state;
    close_gate(first);
    allocate(MIB);
    CUdeviceptr address = reserve(PAGE_BYTES);
    CUmemGenericAllocationHandle page = new_page(PAGE_BYTES);
    map(address, page);
    OK(cuda.cuMemUnmap(address, PAGE_BYTES));
    OK(cuda.cuMemRelease(page));
    OK(cuda.cuMemAddressFree(address, PAGE_BYTES));
    GIVES(NOT_READY, cuda.cuStreamQuery(first));
}

static unsigned long long buffer_id(CUdeviceptr address)
{
    unsigned long long id = 0;
    OK(cuda.cuPointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, address));
    return id;
}

static void buffer_ids_are_never_reused(void **state)
{
    (void)state;
    unsigned long long old_id = buffer_id(buffer);
    assert_int_equal(buffer_id(buffer + 512), old_id);
    assert_int_not_equal(buffer_id((uintptr_t)allocate_pinned(64)), old_id);
    OK(cuda.cuMemFree_v2(buffer));
    assert_int_not_equal(buffer_id(allocate(PAGE_BYTES)), old_id);
}

static void several_attributes_can_be_asked_of_any_address(void **state)
{
    (void)state;
    CUpointer_attribute type_start_and_size[] = {2, 11, 12};
    unsigned type = 0;
    CUdeviceptr start = 0;
    size_t bytes = 0;
    void *values[] = {&type, &start, &bytes};
    OK(cuda.cuPointerGetAttributes(3, type_start_and_size, values, buffer + 512));
    assert_int_equal(type, 2);
    assert_int_equal(start, buffer);
    assert_int_equal(bytes, PAGE_BYTES);
    OK(cuda.cuMemFree_v2(buffer));
    OK(cuda.cuPointerGetAttributes(3, type_start_and_size, values, buffer));
    assert_int_equal(type, 0);
}

static void the_range_of_virtual_memory_is_its_reservation(void **state)
{
    (void)state;
    CUdeviceptr reservation = reserve(2 * PAGE_BYTES);
    map(reservation, new_page(PAGE_BYTES));
    CUpointer_attribute size = CU_POINTER_ATTRIBUTE_RANGE_SIZE;
    for (size_t page = 0; page < 2; page++) {
        size_t bytes = 0;
        void *value = &bytes;
        OK(cuda.cuPointerGetAttributes(1, &size, &value, reservation + page * PAGE_BYTES));
        assert_int_equal(bytes, 2 * PAGE_BYTES);
    }
}

static void pinned_memory_remembers_its_flags(void **state)
{
    (void)state;
    const unsigned mapped_and_write_combined = 6;
    void *pointer = NULL;
    unsigned flags = 0;
    OK(cuda.cuMemHostAlloc(&pointer, 64, mapped_and_write_combined));
    OK(cuda.cuMemHostGetFlags(&flags, pointer));
    assert_int_equal(flags & mapped_and_write_combined, mapped_and_write_combined);
    GIVES(INVALID_VALUE, cuda.cuMemHostGetFlags(&flags, &flags));
}

static void *look_up(const char *name, int version)
{
    void *function = &function;
    OK(cuda.cuGetProcAddress_v2(name, &function, version, 0, NULL));
    return function;
}

static void a_lookup_gives_the_form_of_the_version_asked_for(void **state)
{
    (void)state;
    assert_ptr_equal(look_up("cuMemAlloc", 12000), cuda.cuMemAlloc_v2);
    assert_ptr_equal(look_up("cuDevicePrimaryCtxRelease", 7000), cuda.cuDevicePrimaryCtxRelease);
    assert_ptr_equal(look_up("cuDevicePrimaryCtxReset", 11000), cuda.cuDevicePrimaryCtxReset_v2);
    assert_null(look_up("cuMemAllocAsync", 11000));
    assert_null(look_up("cuMemAllo", 12000));
}

static void a_page_can_have_two_addresses_and_lasts_as_long_as_either(void **state)
{
    (void)state;
    CUdeviceptr address = reserve(2 * PAGE_BYTES);
    CUdeviceptr alias = address + PAGE_BYTES;
    size_t before = free_bytes();
    CUmemGenericAllocationHandle page = new_page(PAGE_BYTES);
    assert_int_equal(free_bytes(), before - PAGE_BYTES);
    map(address, page);
    map(alias, page);
    OK(cuda.cuMemRelease(page));
    put(address + 64, 42, first);
    assert_int_equal(get(alias + 64, first), 42);

    size_t while_mapped = free_bytes();
    OK(cuda.cuMemUnmap(address, PAGE_BYTES));
    assert_int_equal(get(alias + 64, first), 42);
    OK(cuda.cuMemUnmap(alias, PAGE_BYTES));
    assert_true(free_bytes() >= while_mapped + PAGE_BYTES);
    OK(cuda.cuMemAddressFree(address, 2 * PAGE_BYTES));
}

static void mappings_are_whole(void **state)
{
    (void)state;
    const size_t bytes = 2 * PAGE_BYTES;
    CUdeviceptr address = reserve(2 * bytes);
    CUmemGenericAllocationHandle pages[] = {new_page(bytes), new_page(bytes)};
    GIVES(NOT_SUPPORTED, cuda.cuMemMap(address, PAGE_BYTES, 0, pages[0], 0));
    for (size_t i = 0; i < 2; i++) {
        OK(cuda.cuMemMap(address + i * bytes, bytes, 0, pages[i], 0));
        OK(cuda.cuMemRelease(pages[i]));
    }
    OK(grant(address, 2 * bytes, 0));
    OK(cuda.cuMemsetD32Async(address + bytes - 4, 9, 2, first));
    assert_int_equal(get(address + bytes, first), 9);
    assert_int_not_equal(cuda.cuMemUnmap(address, PAGE_BYTES), CUDA_SUCCESS);
    OK(cuda.cuMemUnmap(address, 2 * bytes));
    OK(cuda.cuMemAddressFree(address, 2 * bytes));
}

static void only_virtual_memory_survives_a_reset(void **state)
{
    (void)state;
    CUdeviceptr address = reserve(PAGE_BYTES);
    CUmemGenericAllocationHandle page = new_page(PAGE_BYTES);
    map(address, page);
    put(address, 5, first);
    OK(cuda.cuStreamSynchronize(first));
    CUdeviceptr pinned = (uintptr_t)allocate_pinned(64);
    OK(cuda.cuDevicePrimaryCtxReset_v2(0));

    unsigned long long id = 0;
    GIVES(INVALID_VALUE, cuda.cuPointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, pinned));
    GIVES(INVALID_VALUE, cuda.cuPointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, buffer));
    OK(cuda.cuDevicePrimaryCtxRetain(&primary, 0));
    assert_int_equal(get(address, NULL), 5);
    OK(cuda.cuMemUnmap(address, PAGE_BYTES));
    OK(cuda.cuMemRelease(page));
    OK(cuda.cuMemAddressFree(address, PAGE_BYTES));
    OK(cuda.cuDevicePrimaryCtxRelease(0));
}

static void legacy_ipc_takes_interior_pointers_but_no_virtual_memory(void **state)
{
    (void)state;
    struct ipc_handle handle;
    CUdeviceptr base = 0;
    size_t bytes = 0;
    OK(cuda.cuIpcGetMemHandle(&handle, buffer + 512));
    OK(cuda.cuMemGetAddressRange_v2(&base, &bytes, buffer + 512));
    assert_int_equal(base, buffer);
    assert_int_equal(bytes, PAGE_BYTES);

    CUdeviceptr address = reserve(PAGE_BYTES);
    CUmemGenericAllocationHandle page = new_page(PAGE_BYTES);
    map(address, page);
    assert_int_not_equal(cuda.cuIpcGetMemHandle(&handle, address), CUDA_SUCCESS);
    OK(cuda.cuMemUnmap(address, PAGE_BYTES));
    OK(cuda.cuMemRelease(page));
    OK(cuda.cuMemAddressFree(address, PAGE_BYTES));
}

static void stream_ordered_frees_take_plain_memory_too(void **state)
{
    (void)state;
    CUdeviceptr address = 0;
    OK(cuda.cuMemAllocAsync(&address, MIB, first));
    put(address, 3, first);
    assert_int_equal(get(address, first), 3);
    OK(cuda.cuMemFreeAsync(address, first));
    OK(cuda.cuMemFreeAsync(buffer, first));
    OK(cuda.cuStreamSynchronize(first));
}

static void uploads_read_pageable_memory_at_once_and_pinned_memory_in_turn(void **state)
{
    (void)state;
    uint32_t pageable = 1;
    uint32_t *pinned = allocate_pinned(sizeof *pinned);
    *pinned = 1;
    close_gate(first);
    OK(cuda.cuMemcpyHtoDAsync_v2(buffer, &pageable, sizeof pageable, first));
    OK(cuda.cuMemcpyHtoDAsync_v2(buffer + 4, pinned, sizeof *pinned, first));
    pageable = 2;
    *pinned = 2;
    open_gates();
    assert_int_equal(get(buffer, first), 1);
    assert_int_equal(get(buffer + 4, first), pageable);
}

enum {
    MODEL_BYTES = 1024
};

static size_t random_below(size_t limit)
{
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % limit;
}

/* Changes at most a quarter of the buffer's first MODEL_BYTES, and the model alike. */
static void change_at_random(unsigned char *model)
{
    size_t bytes = 1 + random_below(MODEL_BYTES / 4);
    size_t at = random_below(MODEL_BYTES - bytes);
    size_t from = random_below(MODEL_BYTES - bytes);
    size_t choice = random_below(3);
    if (choice == 0) {
        uint32_t word = (uint32_t)random_below(UINT32_MAX);
        OK(cuda.cuMemsetD32Async(buffer + at / 4 * 4, word, bytes / 4, first));
        for (size_t i = 0; i < bytes / 4; i++)
            memcpy(model + (at / 4 + i) * 4, &word, sizeof word);
    } else if (choice == 1 && (at + bytes <= from || from + bytes <= at)) {
        OK(cuda.cuMemcpyDtoDAsync_v2(buffer + at, buffer + from, bytes, first));
        memcpy(model + at, model + from, bytes);
    } else {
        for (size_t i = 0; i < bytes; i++)
            model[at + i] = (unsigned char)random_below(256);
        OK(cuda.cuMemcpyHtoDAsync_v2(buffer + at, model + at, bytes, first));
    }
}

static void fills_and_copies_match_a_model(void **state)
{
    (void)state;
    unsigned char model[MODEL_BYTES];
    unsigned char actual[MODEL_BYTES];
    memset(model, 0xA5, sizeof model);
    OK(cuda.cuMemsetD8Async(buffer, 0xA5, sizeof model, first));
    for (int round = 0; round < 3000; round++) {
        change_at_random(model);
        size_t at = random_below(8);
        OK(cuda.cuMemcpyDtoHAsync_v2(actual, buffer + at, sizeof actual - at, first));
        assert_memory_equal(actual, model + at, sizeof actual - at);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(plain_allocations_are_rounded_and_packed),
        TEST(a_double_or_interior_free_is_refused),
        TEST(frees_wait_for_all_streams),
        TEST(allocations_and_virtual_memory_wait_for_nothing),
        TEST(buffer_ids_are_never_reused),
        TEST(several_attributes_can_be_asked_of_any_address),
        TEST(the_range_of_virtual_memory_is_its_reservation),
        TEST(pinned_memory_remembers_its_flags),
        TEST(a_lookup_gives_the_form_of_the_version_asked_for),
        TEST(a_page_can_have_two_addresses_and_lasts_as_long_as_either),
        TEST(mappings_are_whole),
        TEST(only_virtual_memory_survives_a_reset),
        TEST(legacy_ipc_takes_interior_pointers_but_no_virtual_memory),
        TEST(stream_ordered_frees_take_plain_memory_too),
        TEST(uploads_read_pageable_memory_at_once_and_pinned_memory_in_turn),
        TEST(fills_and_copies_match_a_model),
    };
    load_driver();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
