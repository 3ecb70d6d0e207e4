#include "calls.h"

#include "control.h"
#include "profile.h"
#include "report.h"
#include "system.h"
#include "thread.h"

#include <stdlib.h>
#include <string.h>

enum {
    ANY_CALL = CALL_COUNT,
    NO_CALL
};

enum process_state {
    PROCESS_NEW,
    PROCESS_INITIALISED,
    PROCESS_EXITING,
    PROCESS_FORKED
};

#define DESCRIBE_CALL(symbol, since) {#symbol, since},
static const struct {
    const char *symbol;
    int since;
} calls[CALL_COUNT] = {EMULATOR_CALLS(DESCRIBE_CALL)};

static _Atomic uint64_t counts[CALL_COUNT];
static atomic_bool sabotaged[CALL_COUNT];
static atomic_int state;

static struct {
    atomic_int call;
    /* The call that finds 1 here is the first to fail. */
    _Atomic int64_t countdown;
    atomic_int result;
    atomic_bool lasting;
} failure = {.call = NO_CALL};

bool process_is_forked(void)
{
    return PEEK(state) == PROCESS_FORKED;
}

bool call_is_sabotaged(enum call call)
{
    return PEEK(sabotaged[call]);
}

CUresult call_count(enum call call)
{
    struct thread *thread = this_thread();
    thread->call = calls[call].symbol;
    BUMP(counts[call], 1);
    if (process_is_forked()) {
        violation("called in a forked child");
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    if (thread->is_worker) {
        violation("called from a host function or a user-object destructor");
        return CUDA_ERROR_NOT_PERMITTED;
    }
    return CUDA_SUCCESS;
}

static CUresult injected_failure(enum call call)
{
    int target = atomic_load_explicit(&failure.call, memory_order_acquire);
    if (target != ANY_CALL && target != (int)call)
        return CUDA_SUCCESS;
    int64_t countdown = BUMP(failure.countdown, -1);
    bool fails = countdown == 1 || (countdown < 1 && PEEK(failure.lasting));
    return fails ? (CUresult)PEEK(failure.result) : CUDA_SUCCESS;
}

CUresult call_admit(enum call call)
{
    TRY(call_count(call));
    TRY(injected_failure(call));
    int now = atomic_load_explicit(&state, memory_order_acquire);
    if (now == PROCESS_EXITING)
        return CUDA_ERROR_DEINITIALIZED;
    if (now == PROCESS_NEW) {
        bool comes_first = call == CALL_cuInit || call == CALL_cuDriverGetVersion ||
                           call == CALL_cuGetProcAddress || call == CALL_cuGetProcAddress_v2;
        return comes_first ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
    }
    return calls[call].since > profile.version ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

static void note_fork(void)
{
    POKE(state, PROCESS_FORKED);
}

/* Nothing is freed at exit, so threads and exit handlers that are still at work come to no harm. */
static void note_exit(void)
{
    int expected = PROCESS_INITIALISED;
    atomic_compare_exchange_strong(&state, &expected, PROCESS_EXITING);
}

CUresult cuInit(unsigned flags)
{
    ENTER(cuInit);
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (PEEK(state) != PROCESS_NEW)
        return CUDA_SUCCESS;
    TRY(profile_read(&profile));
    if (profile.device_count == 0)
        return CUDA_ERROR_NO_DEVICE;
    if (!system_on_fork(NULL, NULL, note_fork) || atexit(note_exit) != 0)
        give_up("fork and exit handlers");
    atomic_store_explicit(&state, PROCESS_INITIALISED, memory_order_release);
    return CUDA_SUCCESS;
}

CUresult driver_version(int *version)
{
    struct profile chosen = profile;
    if (PEEK(state) == PROCESS_NEW)
        TRY(profile_read(&chosen));
    *version = chosen.version;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    ENTER(cuDriverGetVersion);
    return version ? driver_version(version) : CUDA_ERROR_INVALID_VALUE;
}

/* A misspelt name is a violation, or the test that used it would pass having checked nothing. */
static int find_call(const char *control, const char *symbol)
{
    if (!symbol)
        return ANY_CALL;
    for (int call = 0; call < CALL_COUNT; call++) {
        if (strcmp(symbol, calls[call].symbol) == 0)
            return call;
    }
    this_thread()->call = control;
    violation("the emulator exports no \"%s\"", symbol);
    return NO_CALL;
}

uint64_t millpond_emulator_calls(const char *symbol)
{
    int wanted = find_call(__func__, symbol);
    if (wanted < CALL_COUNT)
        return PEEK(counts[wanted]);
    uint64_t total = 0;
    for (int call = 0; wanted == ANY_CALL && call < CALL_COUNT; call++)
        total += PEEK(counts[call]);
    return total;
}

void millpond_emulator_fail(const char *symbol, uint64_t nth, int result, int lasting)
{
    POKE(failure.call, NO_CALL);
    if (nth == 0)
        return;
    POKE(failure.countdown, (int64_t)lesser(nth, INT64_MAX));
    POKE(failure.result, result);
    POKE(failure.lasting, lasting != 0);
    atomic_store_explicit(&failure.call, find_call(__func__, symbol), memory_order_release);
}

void millpond_emulator_drop_ordering(const char *symbol)
{
    int wanted = find_call(__func__, symbol);
    if (wanted == ANY_CALL) {
        for (int call = 0; call < CALL_COUNT; call++)
            POKE(sabotaged[call], false);
    } else if (wanted == CALL_cuEventRecord || wanted == CALL_cuStreamWaitEvent ||
               wanted == CALL_cuCtxRecordEvent) {
        POKE(sabotaged[wanted], true);
    } else if (wanted != NO_CALL) {
        this_thread()->call = __func__;
        violation("the ordering of %s cannot be dropped", symbol);
    }
}
