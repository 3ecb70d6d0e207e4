/* Usage: check_subject pool|driver SCENE. Most scenes have a bug, for the checking mode to find. */
#include "driver/driver.h"
#include "os/os.h"
#include "os/size.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTES 1001
#define NAP_NANOSECONDS 1000000
#define MUST(call) must((call) == 0, #call)

static bool uses_pool;
/* The pool, which shares our table of calls, may change that to go around the drop-in. */
static struct mp_driver driver;
static CUstream streams[2];

static void must(bool has_succeeded, const char *call)
{
    if (has_succeeded)
        return;
    fprintf(stderr, "%s failed: %s\n", call, millpond_last_error());
    _exit(EXIT_FAILURE);
}

static char *take(size_t bytes)
{
    void *block = NULL;
    CUdeviceptr address = 0;
    MUST(uses_pool ? (int)millpond_malloc(&block, bytes, streams[0])
                   : (int)driver.mem_alloc(&address, bytes));
    return uses_pool ? block : (char *)(uintptr_t)address;
}

static int give(char *block, CUstream stream)
{
    return uses_pool ? (int)millpond_free(block, stream) : (int)mp_cuda.mem_free((uintptr_t)block);
}

static char *take_host(void)
{
    void *block = NULL;
    MUST(uses_pool ? (int)millpond_host_malloc(&block, BYTES, MILLPOND_HOST_READ_WRITE)
                   : (int)driver.host_alloc(&block, BYTES, 0));
    return block;
}

static int give_host(char *block)
{
    return uses_pool ? (int)millpond_host_free(block, streams[0]) : (int)mp_cuda.host_free(block);
}

static void scribble(const char *start, size_t bytes)
{
    MUST(mp_cuda.memset_8((uintptr_t)start, 0, bytes, streams[0]));
}

static void correct(void)
{
    for (size_t bytes = 1; bytes < 64 * MP_MIB; bytes = 3 * bytes + 1) {
        char *block = take(bytes);
        scribble(block, bytes);
        MUST(give(block, streams[0]));
    }
    char *host = take_host();
    memset(host, 0, BYTES);
    MUST(give_host(host));
}

static void overrun(void)
{
    char *block = take(BYTES);
    scribble(block, BYTES + 1);
    MUST(give(block, streams[0]));
}

static void underrun(void)
{
    char *block = take(BYTES);
    scribble(block - 4, 8);
    MUST(give(block, streams[0]));
}

static void overrun_and_crash(void)
{
    overrun();
    MUST(mp_cuda.stream_synchronize(streams[0]));
    MUST(give(take(1), streams[0]));
    _exit(EXIT_SUCCESS);
}

static void overrun_and_reset(void)
{
    scribble(take(BYTES), BYTES + 2);
    MUST(mp_cuda.stream_synchronize(streams[0]));
    MUST(mp_cuda.primary_release(0));
}

static void many_overruns(void)
{
    for (int i = 0; i < 22; i++)
        overrun();
}

static void write_after_free(void)
{
    char *block = take(5 * MP_MIB);
    MUST(give(block, streams[0]));
    scribble(block + 4 * MP_MIB - 2, 10);
}

static void wait_until_open(void *is_open)
{
    while (!atomic_load((atomic_bool *)is_open))
        mp_os_sleep(NAP_NANOSECONDS);
}

static void wrong_stream(void)
{
    static atomic_bool is_open;
    const char *reason = NULL;
    CUresult (*launch)(CUstream, CUhostFn, void *) =
        (CUresult(*)(CUstream, CUhostFn, void *))mp_os_library_find(
            mp_os_library_open(MP_DRIVER_FILE, &reason), "cuLaunchHostFunc");
    /* A driver may wait for the device when it first loads the kernel of a fill. */
    correct();
    char *block = take(BYTES);
    scribble(block, 100);
    MUST(launch(streams[0], wait_until_open, &is_open));
    scribble(block, 100);
    MUST(give(block, streams[1]));
    MUST(mp_cuda.stream_synchronize(streams[1]));
    atomic_store(&is_open, true);
}

static void double_free(void)
{
    char *block = take(BYTES);
    MUST(give(block, streams[0]));
    MUST(!give(block, streams[0]));
}

static void host_bugs(void)
{
    char *block = take_host();
    block[BYTES + 2] = 0;
    MUST(give_host(block));
    block[7] = 0;
}

static void leaks(void)
{
    for (int i = 0; i < 3; i++)
        take(MP_MIB);
    take_host();
}

static char *kept_until_exit;

static void free_at_exit(void)
{
    if (kept_until_exit)
        give(kept_until_exit, NULL);
}

static void late_free(void)
{
    kept_until_exit = take(BYTES);
}

/* The quarantine must give way when the device is full. */
static void fill_device(void)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    MUST(mp_cuda.mem_get_info(&free_bytes, &total_bytes));
    for (int i = 0; i < 3; i++)
        MUST(give(take(free_bytes / 3 * 2), streams[0]));
    uses_pool = true;
    MUST(give(take(free_bytes / 3 * 2), streams[0]));
}

/* The drop-in checks the one block, and the library the other. */
static void both(void)
{
    overrun();
    uses_pool = !uses_pool;
    overrun();
}

int main(int count, char **arguments)
{
#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(correct),
                  SCENE(overrun),
                  SCENE(underrun),
                  SCENE(overrun_and_crash),
                  SCENE(overrun_and_reset),
                  SCENE(many_overruns),
                  SCENE(write_after_free),
                  SCENE(wrong_stream),
                  SCENE(double_free),
                  SCENE(host_bugs),
                  SCENE(leaks),
                  SCENE(late_free),
                  SCENE(fill_device),
                  SCENE(both)};
    MUST(count != 3);
    uses_pool = strcmp(arguments[1], "pool") == 0;
    /* It runs after the handlers of all that starts later, as a global object's destructor does. */
    MUST(atexit(free_at_exit));
    CUcontext context = NULL;
    MUST(mp_driver_open(NULL));
    driver = mp_cuda;
    MUST(mp_cuda.primary_retain(&context, 0));
    MUST(mp_cuda.context_push(context));
    MUST(mp_cuda.stream_create(&streams[0], CU_STREAM_NON_BLOCKING));
    MUST(mp_cuda.stream_create(&streams[1], CU_STREAM_NON_BLOCKING));
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(arguments[2], scenes[i].name) == 0) {
            scenes[i].play();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
