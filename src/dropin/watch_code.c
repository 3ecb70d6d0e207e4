/*
 * Launches, and the other calls in which the driver may take memory for itself. Readings before and
 * after weigh that. They take 9 µs each, so a call on a kernel has them only the first time.
 */
#include "dropin/retry.h"
#include "dropin/watch_pools.h"
#include "os/lock.h"
#include "os/os.h"
#include "record/memo.h"

/* Loads come in bursts, in which the reading after one serves as that before the next. */
#define FRESH_NANOSECONDS 200000

static _Thread_local struct {
    uint64_t time;
    uint32_t context;
} last_reading;

static bool is_first(mp_function hook, uintptr_t subject)
{
    static struct mp_lock lock;
    static struct mp_memo seen;
    CUcontext context = NULL;
    mp_cuda.context_get_current(&context);
    uint64_t parts[] = {(uintptr_t)hook, subject, (uintptr_t)context};
    uint64_t key = mp_memo_key(parts, sizeof parts);
    mp_lock(&lock);
    bool is_new = !mp_memo_find(&seen, key) && mp_memo_add(&seen, key, 1);
    mp_unlock(&lock);
    return is_new;
}

/* `subject` is the kernel or graph, or 0 for a call that is weighed every time. */
static struct mp_watch begin(mp_function hook, uintptr_t subject, CUstream stream)
{
    struct mp_watch watch = mp_watch_call(stream);
    if (!watch.sink || (subject && !is_first(hook, subject)))
        return watch;
    uint32_t context = mp_record_context(NULL).context;
    watch.changes_memory = true;
    mp_record_change(1);
    mp_note_driver_pools(&watch);
    if (context != last_reading.context || watch.call.start - last_reading.time > FRESH_NANOSECONDS)
        mp_record_usage(NULL, MP_USAGE_PLAIN);
    last_reading.context = context;
    watch.call.start = mp_os_nanoseconds();
    return watch;
}

static void end_build(struct mp_watch *watch)
{
    if (watch->changes_memory) {
        mp_record_usage(NULL, MP_USAGE_AFTER_CODE);
        last_reading.time = mp_os_nanoseconds();
    }
    mp_watch_end(watch);
}

static void end_load(struct mp_watch *watch)
{
    mp_watch_launch(watch, MP_LAUNCH_LOAD, false);
    end_build(watch);
}

/* A launch that is captured has no stream, and does not happen now. */
static void end_launch(struct mp_watch *watch, enum mp_launch_kind kind)
{
    if (watch->call.stream)
        mp_watch_launch(watch, kind, watch->changes_memory);
    end_build(watch);
}

static CUstream stream_of(uintptr_t stream, CUstream by_default)
{
    return stream ? (CUstream)stream : by_default;
}

static const CUlaunchConfig *config_of(uintptr_t config)
{
    static const CUlaunchConfig none = {.hStream = MP_NO_STREAM};
    return config ? (const CUlaunchConfig *)config : &none;
}

#define WATCHED(symbol, count, subject, stream, ending)                                            \
    CUresult symbol(MP_WORDS_##count(uintptr_t))                                                   \
    {                                                                                              \
        struct mp_watch watch = {0};                                                               \
        if (mp_is_recording())                                                                     \
            watch = begin((mp_function)(symbol), subject, stream);                                 \
        CUresult result = CUDA_SUCCESS;                                                            \
        MP_RETRYING(result, symbol, MP_WORDS_##count());                                           \
        if (watch.sink && mp_watch_stop(&watch))                                                   \
            (ending);                                                                              \
        return result;                                                                             \
    }

#define LOADER(symbol, count, subject)                                                             \
    WATCHED(symbol, count, subject, MP_NO_STREAM, end_load(&watch))
MP_LOADERS(LOADER)

#define BUILDER(symbol, count, subject)                                                            \
    WATCHED(symbol, count, subject, MP_NO_STREAM, end_build(&watch))
MP_BUILDERS(BUILDER)

#define LAUNCHER(symbol, count, subject, stream, kind)                                             \
    WATCHED(symbol, count, subject, stream_of(stream, CU_STREAM_LEGACY), end_launch(&watch, kind)) \
    WATCHED(symbol##_ptsz, count, subject, stream_of(stream, CU_STREAM_PER_THREAD),                \
            end_launch(&watch, kind))

/* clang-format off */
LAUNCHER(cuLaunchKernel, 11, a, i, MP_LAUNCH_KERNEL)
LAUNCHER(cuLaunchCooperativeKernel, 10, a, i, MP_LAUNCH_KERNEL)
LAUNCHER(cuLaunchKernelEx, 4, b, (uintptr_t)config_of(a)->hStream, MP_LAUNCH_KERNEL)
LAUNCHER(cuGraphLaunch, 2, a, b, MP_LAUNCH_GRAPH)
/* clang-format on */
