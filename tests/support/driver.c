#include "support/driver.h"

#include <stdlib.h>
#include <string.h>

#define PORTABLE_AND_MAPPED 3U

struct test_driver cuda;
struct emulator_controls emulator;
CUcontext primary_context;

static void *library;

void expect_cuda_at(const char *file, int line, const char *call, CUresult result)
{
    if (result != CUDA_SUCCESS)
        fail_at(file, line, "%s gave %s (%d) %s", call, mp_driver_error_name(result), (int)result,
                on_emulator() ? emulator.last_violation() : "");
}

#define FIND_CONTROL(field, symbol)                                                                \
    emulator.field = (__typeof__(emulator.field))mp_os_library_find(library, #symbol)

static void load(void)
{
    if (library)
        return;
    const char *reason = NULL;
    library = mp_os_library_open(MP_DRIVER_FILE, &reason);
    expect(library, "cannot load a CUDA driver: %s", reason);
    FIND_CONTROL(violations, millpond_emulator_violations);
    FIND_CONTROL(last_violation, millpond_emulator_last_violation);
    FIND_CONTROL(calls, millpond_emulator_calls);
    FIND_CONTROL(fail_call, millpond_emulator_fail);
    FIND_CONTROL(live, millpond_emulator_live);
    FIND_CONTROL(drop_ordering, millpond_emulator_drop_ordering);
}

bool on_emulator(void)
{
    load();
    return emulator.violations != NULL;
}

mp_function driver_find(const char *symbol)
{
    load();
    return mp_os_library_find(library, symbol);
}

void use_profile(const char *profile)
{
    setenv("MILLPOND_EMULATOR_PROFILE", profile, 1);
    skip_unless(on_emulator());
}

void driver_start(void)
{
    expect(mp_driver_open(NULL) == MILLPOND_OK, "%s", millpond_last_error());
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FIND(field, symbol, parameters) cuda.field = (CUresult(*) parameters)driver_find(#symbol);
    TEST_DRIVER_CALLS(FIND)
#undef FIND
    expect_cuda(mp_cuda.primary_retain(&primary_context, 0));
    use_context(primary_context);
}

CUcontext current_context(void)
{
    CUcontext context = NULL;
    expect_cuda(mp_cuda.context_get_current(&context));
    return context;
}

void use_context(CUcontext context)
{
    expect_cuda(cuda.context_set_current(context));
}

CUcontext context_new(int device)
{
    CUcontext context = NULL;
    expect_cuda(mp_cuda.context_create(&context, 0, device));
    expect_cuda(mp_cuda.context_pop(&context));
    return context;
}

void context_delete(CUcontext context)
{
    expect_cuda(mp_cuda.context_push(context));
    expect_cuda(mp_cuda.context_synchronize());
    expect_cuda(mp_cuda.context_pop(&context));
    expect_cuda(mp_cuda.context_destroy(context));
}

uint64_t device_free_bytes(void)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    expect_cuda(mp_cuda.mem_get_info(&free_bytes, &total_bytes));
    return free_bytes;
}

void *pinned_new(size_t bytes)
{
    void *memory = NULL;
    expect_cuda(mp_cuda.host_alloc(&memory, bytes, PORTABLE_AND_MAPPED));
    return memset(memory, 0, bytes);
}
