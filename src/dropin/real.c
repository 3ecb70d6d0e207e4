#include "dropin/real.h"

#include "dropin/contract.h"
#include "os/lock.h"
#include "os/os.h"

static struct mp_real real;

/* Not a constructor: another library's constructor may call CUDA before ours has run. */
static MP_COLD void look_up(struct mp_real *found)
{
    const char *reason = NULL;
    void *driver = mp_os_library_open(MP_DRIVER_LINK, &reason);
    if (!driver)
        return;
        /* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FIND(symbol, parameters)                                                                   \
    found->symbol = (CUresult(*) parameters)mp_os_library_find(driver, #symbol);
#define FIND_WORDS(symbol, count, subject) FIND(symbol, (MP_WORDS_##count(uintptr_t)))
    /* NOLINTEND(bugprone-macro-parentheses) */
    MP_HOOKS(FIND)
    MP_WORD_HOOKS(FIND_WORDS)
}

const struct mp_real *mp_real(void)
{
    static atomic_bool is_known;
    static struct mp_lock lock;
    if (MP_LIKELY(atomic_load_explicit(&is_known, memory_order_acquire)))
        return &real;
    /* The loader's lock may be held by a constructor that is about to come here too. */
    struct mp_real found = {0};
    look_up(&found);
    mp_lock(&lock);
    if (!atomic_load(&is_known))
        real = found;
    atomic_store(&is_known, true);
    mp_unlock(&lock);
    return &real;
}

/*
 * The driver picks among a call's versions and its two kinds of default stream. We step in only
 * where its answer is the very function that one of ours stands for.
 */
static CUresult substitute(CUresult result, void **function)
{
    if (result != CUDA_SUCCESS || !function || !*function)
        return result;
#define PAIR(symbol, ...) {(mp_function)real.symbol, (mp_function)(symbol)},
    const mp_function pairs[][2] = {MP_HOOKS(PAIR) MP_WORD_HOOKS(PAIR)};
    for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++) {
        if (*function == (void *)pairs[i][0]) {
            *function = (void *)pairs[i][1];
            break;
        }
    }
    return result;
}

CUresult cuGetProcAddress(const char *symbol, void **function, int version, uint64_t flags)
{
    const struct mp_real *driver = mp_real();
    if (!driver->cuGetProcAddress)
        return CUDA_ERROR_NOT_SUPPORTED;
    return substitute(driver->cuGetProcAddress(symbol, function, version, flags), function);
}

CUresult cuGetProcAddress_v2(const char *symbol, void **function, int version, uint64_t flags,
                             void *status)
{
    const struct mp_real *driver = mp_real();
    if (!driver->cuGetProcAddress_v2)
        return CUDA_ERROR_NOT_SUPPORTED;
    return substitute(driver->cuGetProcAddress_v2(symbol, function, version, flags, status),
                      function);
}
