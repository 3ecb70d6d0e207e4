/* cuGetProcAddress: from a call's plain name and a version to the form that this version has. */
#include "calls.h"

#include <string.h>

/* The values of CUdriverProcAddressQueryResult. */
enum {
    LOOKUP_FOUND,
    LOOKUP_UNKNOWN,
    LOOKUP_TOO_NEW
};

/* The default stream's meaning: unspecified, legacy or per thread. */
enum {
    LAST_LOOKUP_FLAG = 2
};

/* Only the addresses matter here, so each call gets a second name with one type for all. */
#define DECLARE_ENTRY(symbol, since) void entry_##symbol(void) __asm__(#symbol);
EMULATOR_CALLS(DECLARE_ENTRY)

#define DESCRIBE_ENTRY(symbol, since) {#symbol, since, entry_##symbol},
static const struct {
    const char *symbol;
    int since;
    void (*function)(void);
} entries[CALL_COUNT] = {EMULATOR_CALLS(DESCRIBE_ENTRY)};

static bool is_form_of(const char *symbol, const char *name)
{
    size_t length = strcspn(symbol, "_");
    return strlen(name) == length && strncmp(symbol, name, length) == 0;
}

static CUresult look_up(int since, const char *name, void **function, int version, cuuint64_t flags,
                        int *status)
{
    int newest = 0;
    TRY(driver_version(&newest));
    if (since > newest)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!name || !function || version > newest || flags > LAST_LOOKUP_FLAG)
        return CUDA_ERROR_INVALID_VALUE;
    *function = NULL;
    *status = LOOKUP_UNKNOWN;
    for (int call = 0; call < CALL_COUNT; call++) {
        if (entries[call].since > newest || !is_form_of(entries[call].symbol, name))
            continue;
        if (entries[call].since <= version)
            *function = (void *)entries[call].function;
        *status = *function ? LOOKUP_FOUND : LOOKUP_TOO_NEW;
    }
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    ENTER(cuGetProcAddress);
    int status = 0;
    TRY(look_up(entries[CALL_cuGetProcAddress].since, name, function, version, flags, &status));
    return status == LOOKUP_FOUND ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             int *status)
{
    ENTER(cuGetProcAddress_v2);
    int unwanted = 0;
    return look_up(entries[CALL_cuGetProcAddress_v2].since, name, function, version, flags,
                   status ? status : &unwanted);
}
