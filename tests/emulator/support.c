#include "support.h"

#include "os/os.h"
#include "system.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct cuda cuda;
struct controls controls;

CUcontext primary;
CUstream first;
CUstream second;
CUevent event;
CUdeviceptr buffer;

static uint64_t claimed_violations;

/* Gates wait for the flag to pass the number of times that they have been opened. */
static _Atomic uint32_t *gate_flag;

static void *require(void *found, const char *complaint)
{
    if (!found) {
        fprintf(stderr, "%s\n", complaint);
        exit(EXIT_FAILURE);
    }
    return found;
}

static void *find(void *library, const char *symbol)
{
    return (void *)mp_os_library_find(library, symbol);
}

void load_driver(void)
{
    const char *reason = NULL;
    void *library = mp_os_library_open(MP_DRIVER_FILE, &reason);
    require(library, reason);
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FIND(field, symbol, since, parameters)                                                     \
    cuda.symbol = require(find(library, #symbol), "the driver lacks " #symbol);
    MP_DRIVER_CALLS(FIND)
    FURTHER_CALLS(FIND)
    controls.violations = find(library, "millpond_emulator_violations");
    controls.last_violation = find(library, "millpond_emulator_last_violation");
    controls.calls = find(library, "millpond_emulator_calls");
    controls.inject = find(library, "millpond_emulator_fail");
    controls.live = find(library, "millpond_emulator_live");
    controls.drop_ordering = find(library, "millpond_emulator_drop_ordering");
}

int begin_test(void **state)
{
    (void)state;
    OK(cuda.cuInit(0));
    OK(cuda.cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuda.cuCtxSetCurrent(primary));
    first = new_stream(CU_STREAM_NON_BLOCKING);
    second = new_stream(CU_STREAM_NON_BLOCKING);
    OK(cuda.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    buffer = allocate(PAGE_BYTES);
    gate_flag = allocate_pinned(sizeof *gate_flag);
    atomic_store(gate_flag, 0);
    claimed_violations = controls.violations ? controls.violations() : 0;
    return 0;
}

int end_test(void **state)
{
    (void)state;
    /* A test that has reset the device has lost the flag. */
    unsigned long long id = 0;
    if (cuda.cuPointerGetAttribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, (uintptr_t)gate_flag) ==
        CUDA_SUCCESS)
        open_gates();
    OK(cuda.cuDevicePrimaryCtxRelease(0));
    if (controls.violations)
        assert_int_equal(controls.violations(), claimed_violations);
    return 0;
}

void expect_violation(const char *words)
{
    assert_int_equal(controls.violations(), ++claimed_violations);
    if (!strstr(controls.last_violation(), words))
        fail_msg("\"%s\" lacks \"%s\"", controls.last_violation(), words);
}

CUstream new_stream(unsigned flags)
{
    CUstream stream = NULL;
    OK(cuda.cuStreamCreate(&stream, flags));
    return stream;
}

CUdeviceptr allocate(size_t bytes)
{
    CUdeviceptr address = 0;
    OK(cuda.cuMemAlloc_v2(&address, bytes));
    return address;
}

void *allocate_pinned(size_t bytes)
{
    void *pointer = NULL;
    OK(cuda.cuMemHostAlloc(&pointer, bytes, 0));
    return pointer;
}

size_t free_bytes(void)
{
    size_t available = 0;
    size_t total = 0;
    OK(cuda.cuMemGetInfo_v2(&available, &total));
    return available;
}

unsigned long long stream_id(CUstream stream)
{
    unsigned long long id = 0;
    OK(cuda.cuStreamGetId(stream, &id));
    return id;
}

void *new_pageable(size_t bytes)
{
    void *pointer = system_map(bytes);
    assert_non_null(pointer);
    return pointer;
}

void free_pageable(void *pointer, size_t bytes)
{
    system_unmap(pointer, bytes);
}

void *new_registered(size_t bytes)
{
    void *pointer = new_pageable(bytes);
    OK(cuda.cuMemHostRegister_v2(pointer, bytes, CU_MEMHOSTREGISTER_DEVICEMAP));
    return pointer;
}

void free_registered(void *pointer, size_t bytes)
{
    OK(cuda.cuMemHostUnregister(pointer));
    free_pageable(pointer, bytes);
}

static void sleep_briefly(void *unused)
{
    (void)unused;
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

void pause_stream(CUstream stream)
{
    OK(cuda.cuLaunchHostFunc(stream, sleep_briefly, NULL));
}

void close_gate(CUstream stream)
{
    OK(cuda.cuStreamWaitValue32_v2(stream, (uintptr_t)gate_flag, atomic_load(gate_flag) + 1, 0));
}

void open_gates(void)
{
    atomic_fetch_add(gate_flag, 1);
}

void put(CUdeviceptr address, uint32_t word, CUstream stream)
{
    OK(cuda.cuMemsetD32Async(address, word, 1, stream));
}

uint32_t get(CUdeviceptr address, CUstream stream)
{
    uint32_t word = 0;
    OK(cuda.cuMemcpyDtoHAsync_v2(&word, address, sizeof word, stream));
    return word;
}

void fence(CUstream earlier, CUstream later)
{
    OK(cuda.cuEventRecord(event, earlier));
    OK(cuda.cuStreamWaitEvent(later, event, 0));
}

CUdeviceptr reserve(size_t bytes)
{
    CUdeviceptr address = 0;
    OK(cuda.cuMemAddressReserve(&address, bytes, 0, 0, 0));
    return address;
}

CUmemGenericAllocationHandle new_page(size_t bytes)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemGenericAllocationHandle page = 0;
    OK(cuda.cuMemCreate(&page, bytes, &properties, 0));
    return page;
}

CUresult grant(CUdeviceptr address, size_t bytes, CUdevice device)
{
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, device},
                              CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return cuda.cuMemSetAccess(address, bytes, &access, 1);
}

void map(CUdeviceptr address, CUmemGenericAllocationHandle page)
{
    OK(cuda.cuMemMap(address, PAGE_BYTES, 0, page, 0));
    OK(grant(address, PAGE_BYTES, 0));
}

CUgraphExec instantiate(CUstream origin)
{
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    OK(cuda.cuStreamEndCapture(origin, &graph));
    OK(cuda.cuGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cuda.cuGraphDestroy(graph));
    return executable;
}

struct errand {
    CUresult (*call)(void);
    CUresult result;
};

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    errand->result = cuda.cuCtxSetCurrent(primary);
    if (errand->result == CUDA_SUCCESS)
        errand->result = errand->call();
    return NULL;
}

CUresult on_another_thread(CUresult (*call)(void))
{
    struct errand errand = {.call = call};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_errand, &errand), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    return errand.result;
}

void set_flag(void *flag)
{
    atomic_store((atomic_int *)flag, 1);
}

void await_flag(atomic_int *flag)
{
    while (!atomic_load(flag))
        sched_yield();
}
