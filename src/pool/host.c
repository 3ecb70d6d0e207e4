/* The public calls on host memory, which src/host/ serves. */
#include "pool/host.h"

#include "host/allocate.h"
#include "host/owners.h"
#include "host/pools.h"
#include "os/error.h"
#include "pool/blocks.h"
#include "pool/checked.h"
#include "pool/recorded.h"
#include "pool/retry.h"
#include "pool/start.h"

static millpond_status check_use(millpond_host_use use)
{
    if (use == MILLPOND_HOST_READ_WRITE || use == MILLPOND_HOST_UPLOAD_ONLY ||
        use == MILLPOND_HOST_ZERO_COPY)
        return MILLPOND_OK;
    return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "%d is no millpond_host_use", (int)use);
}

millpond_status mp_allocate_host(void **ptr, uint64_t bytes, millpond_host_use use)
{
    for (struct mp_retries retries = {0};;) {
        struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
        millpond_status status = mp_host_allocate(ptr, bytes, use);
        mp_watched_allocation(&watch, status, MP_MEMORY_MILLPOND_HOST, *ptr, bytes);
        if (status != MILLPOND_ERROR_OUT_OF_MEMORY || bytes > MP_LARGEST_RANGE ||
            !mp_is_worth_retrying(MILLPOND_HOST, bytes, &retries))
            return status;
    }
}

millpond_status millpond_host_malloc(void **ptr, size_t bytes, millpond_host_use use)
{
    if (!ptr)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "ptr must not be NULL");
    *ptr = NULL;
    millpond_status status = check_use(use);
    if (status != MILLPOND_OK || bytes == 0)
        return status;
    status = mp_start();
    if (status != MILLPOND_OK)
        return status;
    return mp_is_checking() ? mp_checked_host_malloc(ptr, bytes, use, MP_CALLER())
                            : mp_allocate_host(ptr, bytes, use);
}

millpond_status mp_free_host(void *ptr, millpond_stream stream)
{
    struct mp_watch watch = mp_watch_call(stream);
    millpond_status status = mp_host_free(ptr, stream);
    mp_watched_owner(&watch, status, MP_RECORD_FREE, ptr);
    if (status == MILLPOND_ERROR_INVALID_POINTER && mp_pool_holding(ptr))
        return mp_fail(status, "cannot free %p: it is device memory, for millpond_free", ptr);
    return status;
}

millpond_status millpond_host_free(void *ptr, millpond_stream stream)
{
    /* In a forked child the block is the parent's, and destructors should pass quietly. */
    if (!ptr || mp_is_forked_child())
        return MILLPOND_OK;
    return mp_is_checking() ? mp_checked_host_free(ptr, stream, MP_CALLER())
                            : mp_free_host(ptr, stream);
}

millpond_status millpond_host_choice(int device, millpond_host_use use, millpond_host_kind *kind,
                                     const char **reason)
{
    millpond_status status = check_use(use);
    if (status == MILLPOND_OK)
        status = mp_device_named(device);
    if (status != MILLPOND_OK)
        return status;
    struct mp_choice choice =
        mp_choose_kind(mp_device(device)->host_traits, use, atomic_load(&mp_host.kind));
    if (reason)
        *reason = choice.reason;
    if (choice.kind == MILLPOND_KIND_BY_USE)
        return mp_fail(MILLPOND_ERROR_UNSUPPORTED, "no zero-copy memory: %s", choice.reason);
    if (kind)
        *kind = choice.kind;
    return MILLPOND_OK;
}
