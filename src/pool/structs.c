#include "pool/structs.h"

#include "os/error.h"
#include "os/size.h"

#include <string.h>

/* No release will have a larger struct, so a larger size is an unset one. */
#define LARGEST_STRUCT 4096

millpond_status mp_struct_validate(const void *given, const char *name)
{
    if (!given)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "the %s is NULL", name);
    size_t size = *(const size_t *)given;
    if (size < sizeof size || size > LARGEST_STRUCT)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE,
                       "the size in the %s is %zu: set it to sizeof(%s)", name, size, name);
    return MILLPOND_OK;
}

void mp_struct_fill(void *given, const void *ours, size_t our_size)
{
    size_t size = *(size_t *)given;
    memset(given, 0, size);
    memcpy(given, ours, mp_min(size, our_size));
    *(size_t *)given = size;
}
