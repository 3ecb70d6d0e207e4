/*
 * The checker is one more owner of each block. The program's own calls still reach the pool, which
 * therefore keeps every promise by itself.
 */
#include "pool/checked.h"

#include "order/capture.h"
#include "os/error.h"
#include "os/os.h"
#include "pool/allocate.h"
#include "pool/blocks.h"
#include "pool/debts.h"
#include "pool/free.h"
#include "pool/host.h"
#include "pool/start.h"
#include "pool/variables.h"

static void *pointer_to(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

static millpond_status free_plainly(void *ptr, bool is_host, millpond_stream stream)
{
    return is_host ? mp_free_host(ptr, stream) : mp_free(ptr, stream);
}

static CUresult release(uint64_t base, bool is_host, CUstream stream)
{
    struct mp_error_text outer = mp_error_save();
    millpond_status status = free_plainly(pointer_to(base), is_host, stream);
    mp_error_restore(&outer);
    if (status != MILLPOND_OK && status != MILLPOND_ERROR_INVALID_POINTER)
        mp_debt_note(pointer_to(base), is_host);
    return status == MILLPOND_OK ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

/* Our slabs are not the program's blocks, so they go around a drop-in that checks too. */
static _Atomic uint64_t *link_with_dropin(void)
{
    mp_function find_link = mp_driver_find_in_dropin(MP_CHECK_SYMBOL);
    const struct mp_check_link *link =
        find_link ? ((const struct mp_check_link *(*)(void))find_link)() : NULL;
    if (!link)
        return NULL;
    mp_cuda.mem_alloc = link->mem_alloc;
    mp_cuda.host_alloc = link->host_alloc;
    return link->findings;
}

millpond_status mp_start_checking(void)
{
    bool is_wanted = false;
    millpond_status status = mp_check_variable_read(&is_wanted);
    if (status == MILLPOND_OK && is_wanted && !mp_check_start(release, link_with_dropin()))
        return mp_fail_host_memory();
    return status;
}

/* A request that no device could meet goes to the pool as it is, and fails there. */
static uint64_t size_for(uint64_t bytes)
{
    return bytes > MP_LARGEST_RANGE ? bytes : MP_GUARD_BYTES + mp_guarded_size(bytes);
}

/* *ptr is a new block of size_for(bytes). */
static millpond_status admit(void **ptr, uint64_t bytes, bool is_host, millpond_stream stream,
                             const void *caller)
{
    void *base = *ptr;
    *ptr = NULL;
    struct mp_extent extent = {(uintptr_t)base, size_for(bytes), (uintptr_t)base + MP_GUARD_BYTES,
                               bytes, is_host};
    millpond_status status = mp_retain(base);
    if (status == MILLPOND_OK) {
        CUresult result = mp_check_admit(&extent, stream, caller);
        if (result == CUDA_SUCCESS) {
            *ptr = pointer_to(extent.address);
            return MILLPOND_OK;
        }
        status = mp_driver_fail(result, "guard a new block");
        release(extent.base, is_host, MILLPOND_ANY_STREAM);
    }
    release(extent.base, is_host, stream);
    return status;
}

millpond_status mp_checked_malloc(void **ptr, uint64_t bytes, millpond_stream stream,
                                  const void *caller)
{
    mp_debts_pay();
    millpond_status status = mp_allocate(ptr, size_for(bytes), stream);
    return status == MILLPOND_OK ? admit(ptr, bytes, false, stream, caller) : status;
}

millpond_status mp_checked_host_malloc(void **ptr, uint64_t bytes, millpond_host_use use,
                                       const void *caller)
{
    mp_debts_pay();
    millpond_status status = mp_allocate_host(ptr, size_for(bytes), use);
    return status == MILLPOND_OK ? admit(ptr, bytes, true, MILLPOND_ANY_STREAM, caller) : status;
}

/* The CPU paints host blocks, and a stream only those of its own context, so others need a wait. */
static enum mp_work learn_of_work(const struct mp_lookup *found, const struct mp_stream *stream)
{
    if (stream->key.kind == MP_STREAM_CAPTURING)
        return MP_WORK_IN_GRAPH;
    bool is_host = found->extent.is_host;
    bool covers_two = is_host && stream->pushed && mp_stream_is_default(stream->handle);
    bool is_wide = covers_two || stream->key.kind == MP_STREAM_ANY;
    if (!is_wide && !is_host && stream->key.context == found->context)
        return MP_WORK_QUEUED;
    CUresult result = CUDA_ERROR_NOT_READY;
    if (!is_wide)
        result = mp_cuda.stream_synchronize(stream->handle);
    else if (!stream->context_is_unknown && !mp_capture_in_progress())
        result = covers_two ? mp_contexts_synchronize() : mp_cuda.context_synchronize();
    return result == CUDA_SUCCESS ? MP_WORK_FINISHED : MP_WORK_UNKNOWN;
}

static void end_free(const struct mp_lookup *found, millpond_stream handle, const void *caller)
{
    struct mp_stream stream;
    struct mp_free_note note = {MP_WORK_UNKNOWN, NULL, caller};
    if (mp_stream_enter(&stream, handle, found->context) == CUDA_SUCCESS)
        note = (struct mp_free_note){learn_of_work(found, &stream), &stream, caller};
    mp_check_end_free(found->block, note);
    if (note.stream)
        mp_stream_leave(&stream);
}

/* The address lies in a checked block, but is not that of a live one. */
static millpond_status refuse(const void *ptr, const struct mp_lookup *found, const char *verb)
{
    if (found->standing == MP_STANDING_FREED)
        return mp_fail_freed(ptr, verb);
    if ((uintptr_t)ptr < found->extent.address)
        return mp_fail_not_ours(ptr, verb);
    return mp_fail_interior(ptr, found->extent.address, verb);
}

static millpond_status free_checked(void *ptr, bool is_host, millpond_stream stream,
                                    const void *caller)
{
    struct mp_lookup found = mp_check_begin_free((uintptr_t)ptr, is_host, caller);
    if (found.standing == MP_STANDING_UNKNOWN)
        return free_plainly(ptr, is_host, stream);
    if (found.standing != MP_STANDING_LIVE)
        return refuse(ptr, &found, "free");
    millpond_status status = free_plainly(pointer_to(found.extent.base), is_host, stream);
    if (status == MILLPOND_OK)
        end_free(&found, stream, caller);
    else
        mp_check_cancel_free(found.block);
    return status;
}

millpond_status mp_checked_free(void *ptr, millpond_stream stream, const void *caller)
{
    return free_checked(ptr, false, stream, caller);
}

millpond_status mp_checked_host_free(void *ptr, millpond_stream stream, const void *caller)
{
    return free_checked(ptr, true, stream, caller);
}

/* Sets *base to the pool's own name for a block. What we do not know is for the pool to refuse. */
static millpond_status find_base(const void *ptr, const char *verb, void **base)
{
    *base = pointer_to((uintptr_t)ptr);
    if (mp_is_forked_child())
        return MILLPOND_OK;
    struct mp_lookup found = mp_check_look_up((uintptr_t)ptr);
    if (found.standing == MP_STANDING_LIVE)
        *base = pointer_to(found.extent.base);
    else if (found.standing != MP_STANDING_UNKNOWN)
        return refuse(ptr, &found, verb);
    return MILLPOND_OK;
}

millpond_status mp_checked_retain(void *ptr)
{
    void *base = NULL;
    millpond_status status = find_base(ptr, "retain", &base);
    if (status == MILLPOND_OK)
        status = mp_retain(base);
    if (status == MILLPOND_OK)
        mp_check_add_owner((uintptr_t)ptr);
    return status;
}

millpond_status mp_checked_locate(const void *ptr, void **base, size_t *offset)
{
    void *block = NULL;
    millpond_status status = find_base(ptr, "locate", &block);
    if (status == MILLPOND_OK)
        status = mp_locate(block, base, offset);
    if (status == MILLPOND_OK)
        *offset += MP_GUARD_BYTES;
    return status;
}
