/*
 * Launches, and the other calls in which the driver may take memory for itself. Readings before and
 * after weigh that. They take 9 µs each, so a call on a kernel has them only the first time.
 */
#include "dropin/retry.h"
#include "dropin/watch_pools.h"
#include "os/lock.h"
#include "os/os.h"
#include "record/memo.h"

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
    mp_record_context(NULL);
    watch.changes_memory = true;
    mp_record_change(1);
    mp_note_driver_pools(&watch);
    mp_record_usage(NULL, MP_USAGE_PLAIN);
    watch.call.start = mp_os_nanoseconds();
    return watch;
}

static CUresult end(struct mp_watch *watch, CUresult result, enum mp_launch_kind kind)
{
    if (!mp_watch_stop(watch))
        return result;
    if (watch->changes_memory)
        mp_record_usage(NULL, MP_USAGE_AFTER_CODE);
    /* A launch that is captured only loads. */
    bool is_launch = watch->call.stream != 0;
    if (result == CUDA_SUCCESS)
        mp_watch_launch(watch, is_launch ? kind : MP_LAUNCH_LOAD,
                        is_launch && watch->changes_memory);
    mp_watch_end(watch);
    return result;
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

#define WATCHED(symbol, count, subject, stream, kind)                                              \
    CUresult symbol(MP_WORDS_##count(uintptr_t))                                                   \
    {                                                                                              \
        struct mp_watch watch = {0};                                                               \
        if (mp_is_recording())                                                                     \
            watch = begin((mp_function)(symbol), subject, stream);                                 \
        CUresult result = CUDA_SUCCESS;                                                            \
        MP_RETRYING(result, symbol, MP_WORDS_##count());                                           \
        return watch.sink ? end(&watch, result, kind) : result;                                    \
    }

#define LOADER(symbol, count, subject) WATCHED(symbol, count, subject, MP_NO_STREAM, MP_LAUNCH_LOAD)
MP_LOADERS(LOADER)

#define LAUNCHER(symbol, count, subject, stream, kind)                                             \
    WATCHED(symbol, count, subject, stream_of(stream, CU_STREAM_LEGACY), kind)                     \
    WATCHED(symbol##_ptsz, count, subject, stream_of(stream, CU_STREAM_PER_THREAD), kind)

/* clang-format off */
LAUNCHER(cuLaunchKernel, 11, a, i, MP_LAUNCH_KERNEL)
LAUNCHER(cuLaunchCooperativeKernel, 10, a, i, MP_LAUNCH_KERNEL)
LAUNCHER(cuLaunchKernelEx, 4, b, (uintptr_t)config_of(a)->hStream, MP_LAUNCH_KERNEL)
LAUNCHER(cuGraphLaunch, 2, a, b, MP_LAUNCH_GRAPH)
/* clang-format on */
