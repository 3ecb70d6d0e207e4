#include "program.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct cuda cuda;
struct controls controls;
CUcontext primary;
CUstream stream;

static void *library;

long long show(const char *text, long long value)
{
    printf("%s = %lld\n", text, value);
    return value;
}

void give_up(const char *file, int line, const char *text, int result)
{
    fprintf(stderr, "%s:%d: %s gave %d\n", file, line, text, result);
    _exit(EXIT_FAILURE);
}

void expect_success(const char *file, int line, const char *text, CUresult result)
{
    if (result != CUDA_SUCCESS)
        give_up(file, line, text, (int)result);
}

void *find_symbol(const char *symbol)
{
    void *function = dlsym(library, symbol);
    if (!function)
        give_up(__FILE__, __LINE__, symbol, 0);
    return function;
}

/* Like the CUDA runtime, this asks the exported lookup for the lookup that it goes on to use. */
static void *find(const char *route, const char *name, const char *symbol, int version)
{
    if (strcmp(route, "dlsym") == 0)
        return find_symbol(symbol);
    CUresult (*look_up)(const char *, void **, int, cuuint64_t, int *) =
        find_symbol("cuGetProcAddress_v2");
    void *function = NULL;
    if (strcmp(route, "lookup") == 0) {
        OK(look_up("cuGetProcAddress", &function, 12000, 0, NULL));
        look_up = function;
        OK(look_up(name, &function, version, 0, NULL));
    } else {
        EXPECT(strcmp(route, "lookup_v1") == 0);
        OK(look_up("cuGetProcAddress", &function, 11030, 0, NULL));
        CUresult (*look_up_v1)(const char *, void **, int, cuuint64_t) = function;
        OK(look_up_v1(name, &function, version, 0));
    }
    EXPECT(function);
    return function;
}

void start_driver(const char *route)
{
    library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        give_up(__FILE__, __LINE__, dlerror(), 0);
#define FIND(name, suffix, version, parameters)                                                    \
    cuda.name = find(route, #name, #name suffix, version);
    PROGRAM_CALLS(FIND)
    controls.violations = dlsym(library, "millpond_emulator_violations");
    controls.calls = dlsym(library, "millpond_emulator_calls");
    controls.live = dlsym(library, "millpond_emulator_live");
    controls.used_bytes = dlsym(library, "millpond_emulator_used_bytes");
    OK(cuda.cuInit(0));
    primary = enter_device(0);
    stream = new_stream();
}

size_t random_below(uint64_t *seed, size_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % limit;
}

size_t random_size(uint64_t *seed, unsigned bits)
{
    size_t magnitude = (size_t)1 << random_below(seed, bits);
    return magnitude + random_below(seed, magnitude + 1);
}

CUcontext enter_device(CUdevice device)
{
    CUcontext context = NULL;
    OK(cuda.cuDevicePrimaryCtxRetain(&context, device));
    OK(cuda.cuCtxSetCurrent(context));
    return context;
}

CUcontext current_context(void)
{
    CUcontext context = NULL;
    OK(cuda.cuCtxGetCurrent(&context));
    return context;
}

CUstream new_stream(void)
{
    CUstream created = NULL;
    OK(cuda.cuStreamCreate(&created, CU_STREAM_NON_BLOCKING));
    return created;
}

CUdeviceptr allocate(size_t bytes)
{
    CUdeviceptr address = 0;
    OK(cuda.cuMemAlloc(&address, bytes));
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
    OK(cuda.cuMemGetInfo(&available, &total));
    return available;
}

unsigned char read_byte(CUdeviceptr address, CUstream on)
{
    unsigned char byte = 0;
    OK(cuda.cuMemcpyDtoHAsync(&byte, address, 1, on));
    OK(cuda.cuStreamSynchronize(on));
    return byte;
}

void leave_cached(size_t count, size_t bytes)
{
    CUdeviceptr *blocks = calloc(count, sizeof *blocks);
    EXPECT(blocks);
    for (size_t i = 0; i < count; i++)
        blocks[i] = allocate(bytes);
    for (size_t i = 0; i < count; i++)
        OK(cuda.cuMemFree(blocks[i]));
    free(blocks);
}

_Atomic uint32_t *close_gate(CUstream on)
{
    _Atomic uint32_t *flag = allocate_pinned(sizeof *flag);
    atomic_store(flag, 0);
    OK(cuda.cuStreamWaitValue32(on, (uintptr_t)flag, 1, 0));
    return flag;
}

/* Long enough that a free which did not wait would return first. */
static void dawdle(void *unused)
{
    (void)unused;
    nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
}

void queue_slow_work(CUstream on)
{
    OK(cuda.cuLaunchHostFunc(on, dawdle, NULL));
}

uint64_t waiting_calls(void)
{
    return controls.calls("cuMemFree_v2") + controls.calls("cuCtxSynchronize") +
           controls.calls("cuEventSynchronize");
}

void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

void join_thread(pthread_t thread)
{
    EXPECT(pthread_join(thread, NULL) == 0);
}

struct errand {
    CUresult (*release)(CUdeviceptr);
    CUdeviceptr address;
    CUcontext context;
    CUresult result;
};

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    if (errand->context)
        OK(cuda.cuCtxSetCurrent(errand->context));
    errand->result = errand->release(errand->address);
    EXPECT(current_context() == errand->context);
    return NULL;
}

CUresult free_on_thread(CUresult (*release)(CUdeviceptr), CUdeviceptr address, CUcontext context)
{
    struct errand errand = {.release = release, .address = address, .context = context};
    join_thread(start_thread(run_errand, &errand));
    return errand.result;
}

CUresult free_pinned(CUdeviceptr address)
{
    return cuda.cuMemFreeHost((void *)(uintptr_t)address);
}
