#include "dropin/checked.h"

#include "dropin/caches.h"
#include "dropin/gates.h"
#include "dropin/retry.h"
#include "dropin/settings.h"
#include "dropin/wait.h"

static struct mp_check_link link;

/* The program's own thread may be one that a capture elsewhere forbids to free. */
static CUresult release(uint64_t base, bool is_host, CUstream stream)
{
    (void)stream;
    struct mp_relaxation relaxation = mp_relax();
    CUresult result = is_host ? mp_cuda.host_free((void *)(uintptr_t)base) : mp_cuda.mem_free(base);
    mp_relax_end(relaxation);
    return result;
}

static CUresult allocate_unchecked(CUdeviceptr *address, size_t bytes)
{
    CUresult result = CUDA_SUCCESS;
    MP_RETRYING(result, cuMemAlloc_v2, address, bytes);
    return result;
}

void mp_dropin_start_checking(void)
{
    link = (struct mp_check_link){&mp_settings.counters->findings, allocate_unchecked,
                                  mp_cuda.host_alloc};
    mp_check_start(release, link.findings);
}

MILLPOND_API const struct mp_check_link *millpond_dropin_check_1(void);

const struct mp_check_link *millpond_dropin_check_1(void)
{
    return mp_is_checking() ? &link : NULL;
}

bool mp_dropin_admit(uint64_t address, uint64_t bytes, bool is_host, const void *caller)
{
    struct mp_extent extent = {address, mp_guarded_size(bytes), address, bytes, is_host};
    /* The cache stays empty, but its gates serve the waits of frees. */
    if (mp_cache_open() && mp_check_admit(&extent, MILLPOND_ANY_STREAM, caller) == CUDA_SUCCESS)
        return true;
    release(address, is_host, NULL);
    return false;
}

static bool is_at_work(void)
{
    return mp_is_checking() && mp_dropin_is_on();
}

/* Waits as the driver's free would. If that is not possible, the driver's free will. */
static enum mp_work wait_for_work(const struct mp_lookup *found)
{
    struct mp_visit visit;
    if (mp_is_capturing() || !mp_visit_begin(&visit, found->context))
        return MP_WORK_UNKNOWN;
    struct mp_cache *cache = mp_cache_current();
    bool is_done =
        cache && mp_cache_wait(cache, found->extent.is_host ? MP_SHELF_HOST : MP_SHELF_DEVICE);
    mp_visit_end(&visit);
    return is_done ? MP_WORK_FINISHED : MP_WORK_UNKNOWN;
}

bool mp_dropin_free_checked(uint64_t address, bool is_host, const void *caller, CUresult *result)
{
    if (!is_at_work())
        return false;
    struct mp_lookup found = mp_check_begin_free(address, is_host, caller);
    if (found.standing == MP_STANDING_FREED)
        *result = CUDA_ERROR_INVALID_VALUE;
    else if (found.standing == MP_STANDING_LIVE)
        *result = mp_check_end_free(found.block,
                                    (struct mp_free_note){wait_for_work(&found), NULL, caller});
    return found.standing == MP_STANDING_FREED || found.standing == MP_STANDING_LIVE;
}

uint64_t mp_dropin_stop_checking(uint64_t address, const void *caller)
{
    if (!is_at_work())
        return address;
    struct mp_lookup found = mp_check_begin_free(address, false, caller);
    if (found.standing == MP_STANDING_LIVE)
        mp_check_forget(found.block);
    return found.standing == MP_STANDING_FREED ? address + 1 : address;
}

static CUcontext primary_of(int device)
{
    unsigned flags = 0;
    int active = 0;
    CUcontext primary = NULL;
    if (mp_cuda.primary_get_state(device, &flags, &active) != CUDA_SUCCESS || !active ||
        mp_cuda.primary_retain(&primary, device) != CUDA_SUCCESS)
        return NULL;
    mp_cuda.primary_release(device);
    return primary;
}

void mp_dropin_inspect(CUcontext context, int device)
{
    if (!is_at_work() || mp_is_capturing())
        return;
    context = context ? context : primary_of(device);
    if (context)
        mp_check_inspect(context);
}
