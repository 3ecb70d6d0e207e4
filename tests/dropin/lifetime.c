/* Exit, fork, the end of a context, and frees that come from elsewhere or are wrong. */
#include "program.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FORKS = 8,
    CHILD_SECONDS = 5
};

static CUdeviceptr late_block;
static void *late_pinned;

void play_late_free(void)
{
    leave_cached(2, MIB);
    late_block = allocate(MIB);
    late_pinned = allocate_pinned(KIB);
}

void finish_late_free(void)
{
    if (!late_block)
        return;
    CUdeviceptr address = 0;
    SHOW(cuda.cuMemFree(late_block));
    SHOW(cuda.cuMemFreeHost(late_pinned));
    SHOW(cuda.cuMemAlloc(&address, MIB));
}

static void *allocate_until_told(void *argument)
{
    atomic_int *rounds = argument;
    OK(cuda.cuCtxSetCurrent(primary));
    while (atomic_fetch_add(rounds, 1) >= 0)
        leave_cached(1, MIB);
    return NULL;
}

static _Noreturn void be_child(CUdeviceptr inherited)
{
    CUdeviceptr address = 0;
    void *pointer = NULL;
    alarm(CHILD_SECONDS);
    SHOW(cuda.cuMemFree(inherited));
    SHOW(cuda.cuMemAlloc(&address, MIB));
    SHOW(cuda.cuMemHostAlloc(&pointer, KIB, 0));
    /* A sanitizer's own exit handler cannot cope with the threads that the fork left behind. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    _exit(EXIT_SUCCESS);
#else
    exit(EXIT_SUCCESS);
#endif
}

void play_forking(void)
{
    leave_cached(4, MIB);
    CUdeviceptr inherited = allocate(MIB);
    OK(cuda.cuMemsetD8Async(inherited, 7, MIB, stream));
    atomic_int rounds = 0;
    pthread_t thread = start_thread(allocate_until_told, &rounds);
    while (atomic_load(&rounds) < 2)
        pause_briefly();
    for (int i = 0; i < FORKS; i++) {
        pid_t child = fork();
        if (child == 0)
            be_child(inherited);
        int status = -1;
        EXPECT(child > 0 && waitpid(child, &status, 0) == child);
        EXPECT(status == 0);
    }
    atomic_store(&rounds, -1);
    join_thread(thread);
    EXPECT(read_byte(inherited, stream) == 7);
    OK(cuda.cuMemFree(inherited));
}

static void reset_primary(void)
{
    CUdeviceptr address = 0;
    OK(cuda.cuDevicePrimaryCtxReset(0));
    SHOW(cuda.cuMemAlloc(&address, 8 * MIB));
    primary = enter_device(0);
}

static void release_primary(void)
{
    OK(cuda.cuDevicePrimaryCtxRelease(0));
    primary = enter_device(0);
}

static void replace_created(void)
{
    CUcontext context = current_context();
    OK(cuda.cuCtxDestroy(context));
    OK(cuda.cuCtxCreate(&context, 0, 0));
}

static void outlive_context(void (*replace)(void))
{
    leave_cached(8, 8 * MIB);
    OK(cuda.cuMemFreeHost(allocate_pinned(MIB)));
    CUdeviceptr kept = allocate(8 * MIB);
    replace();
    SHOW(cuda.cuMemFree(kept));
    if (controls.live)
        EXPECT(controls.live("allocations") == 0 && controls.live("pinned") == 0);

    CUdeviceptr fresh = allocate(8 * MIB);
    unsigned char *pinned = allocate_pinned(MIB);
    OK(cuda.cuMemsetD8Async(fresh, 8, 8 * MIB, NULL));
    OK(cuda.cuMemcpyDtoHAsync(pinned, fresh, MIB, NULL));
    OK(cuda.cuCtxSynchronize());
    EXPECT(pinned[MIB - 1] == 8);
    EXPECT(fresh == kept || cuda.cuMemFree(kept) == CUDA_ERROR_INVALID_VALUE);
    OK(cuda.cuMemFree(fresh));
    OK(cuda.cuMemFreeHost(pinned));
}

void play_reset(void)
{
    outlive_context(reset_primary);
    outlive_context(release_primary);
    OK(cuda.cuDevicePrimaryCtxRelease(0));
    CUcontext created = NULL;
    OK(cuda.cuCtxCreate(&created, 0, 0));
    outlive_context(replace_created);
}

static void show_active_devices(int count)
{
    for (CUdevice device = 0; device < count; device++) {
        unsigned flags = 0;
        int active = 0;
        OK(cuda.cuDevicePrimaryCtxGetState(device, &flags, &active));
        SHOW(active);
    }
}

static CUcontext owner_of(CUdeviceptr address)
{
    const CUpointer_attribute context_attribute = 1;
    CUcontext owner = NULL;
    OK(cuda.cuPointerGetAttribute(&owner, context_attribute, address));
    return owner;
}

void play_foreign_contexts(void)
{
    int count = 0;
    OK(cuda.cuDeviceGetCount(&count));
    leave_cached(2, MIB);
    CUdeviceptr blocks[] = {allocate(MIB), allocate(MIB)};
    CUcontext other = NULL;
    OK(cuda.cuCtxCreate(&other, 0, count > 1));
    OK(cuda.cuMemFree(blocks[0]));
    EXPECT(current_context() == other);
    EXPECT(owner_of(allocate(MIB)) == other);
    SHOW(free_on_thread(cuda.cuMemFree, blocks[1], NULL));
    show_active_devices(count);
    OK(cuda.cuCtxSetCurrent(primary));
    EXPECT(owner_of(allocate(MIB)) == primary);
}

static void free_wrongly(CUresult (*release)(CUdeviceptr), CUdeviceptr address)
{
    int foreign = 0;
    EXPECT(SHOW(release(address + 512)) != CUDA_SUCCESS);
    EXPECT(SHOW(release((uintptr_t)&foreign)) != CUDA_SUCCESS);
    OK(release(address));
    EXPECT(SHOW(release(address)) != CUDA_SUCCESS);
}

/* A double free that was believed would give one block to two owners. */
void play_bad_frees(void)
{
    struct ipc_handle handle;
    CUdeviceptr address = allocate(MIB);
    free_wrongly(cuda.cuMemFree, address);
    SHOW(cuda.cuIpcGetMemHandle(&handle, address));
    address = allocate(MIB);
    EXPECT(allocate(MIB) != address);
    free_wrongly(free_pinned, (uintptr_t)allocate_pinned(MIB));
    void *pinned = allocate_pinned(MIB);
    EXPECT(allocate_pinned(MIB) != pinned);
}
