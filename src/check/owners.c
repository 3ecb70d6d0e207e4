/* A checked block's life up to its last free. */
#include "check/findings.h"
#include "check/quarantine.h"
#include "check/sanitizer.h"

#include <stdlib.h>

/* Moves the block's event to the end of the stream, which first waits for it. */
static CUresult follow(struct mp_checked *block, const struct mp_stream *stream)
{
    struct mp_event *event = NULL;
    CUresult result = mp_event_take(stream->key.context, &event);
    if (result == CUDA_SUCCESS && block->event)
        result = mp_cuda.stream_wait_event(stream->handle, block->event->handle, 0);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.event_record(event->handle, stream->handle);
    mp_event_drop(result == CUDA_SUCCESS ? block->event : event);
    if (result == CUDA_SUCCESS)
        block->event = event;
    return result;
}

/* In the stream's order, or with none at once. The block's context is current. */
static CUresult paint(struct mp_checked *block, uint64_t start, uint64_t bytes,
                      const struct mp_stream *stream)
{
    struct mp_surface surface = {start, start + bytes, block->extent.is_host,
                                 stream ? stream->handle : block->ward->stream};
    CUresult result = mp_paint(surface);
    if (surface.is_host || (stream && follow(block, stream) == CUDA_SUCCESS))
        return result;
    /* With no event behind it, the painting must not outlast this call. */
    CUresult finished = mp_cuda.stream_synchronize(surface.stream);
    return result == CUDA_SUCCESS ? finished : result;
}

static bool is_ordered(const struct mp_stream *stream)
{
    return stream && mp_stream_is_ordered(&stream->key);
}

static CUresult prepare(struct mp_checked *block, const struct mp_stream *stream)
{
    mp_books_lock();
    mp_books_bury();
    CUresult result = mp_ward_of(stream->key.context, &block->ward);
    block->is_described =
        result == CUDA_SUCCESS && !block->extent.is_host && mp_sanitizer_describe(&block->extent);
    mp_books_unlock();

    block->home = stream->key;
    if (stream->key.kind == MP_STREAM_CAPTURING)
        block->work = MP_WORK_IN_GRAPH;
    if (result != CUDA_SUCCESS || block->is_described || block->work == MP_WORK_IN_GRAPH)
        return result;
    block->has_guards = true;
    return paint(block, block->extent.base, block->extent.size, is_ordered(stream) ? stream : NULL);
}

CUresult mp_check_admit(const struct mp_extent *extent, CUstream stream, const void *caller)
{
    struct mp_checked *block = malloc(sizeof *block);
    if (!block)
        return MP_NO_HOST_MEMORY;
    *block =
        (struct mp_checked){.extent = *extent, .owners = 1, .allocated_at = mp_trail_from(caller)};
    struct mp_stream entered;
    CUresult result = mp_stream_enter(&entered, stream, NULL);
    if (result == CUDA_SUCCESS) {
        result = prepare(block, &entered);
        mp_stream_leave(&entered);
    }
    if (result != CUDA_SUCCESS) {
        mp_event_drop(block->event);
        free(block);
        return result;
    }
    mp_books_lock();
    mp_books_add(block);
    mp_books_unlock();
    return CUDA_SUCCESS;
}

static struct mp_lookup look_up(uint64_t address)
{
    struct mp_checked *block = mp_books_at(address);
    if (!block || !mp_context_is_alive(block->ward->context))
        return (struct mp_lookup){.standing = MP_STANDING_UNKNOWN};
    struct mp_lookup found = {MP_STANDING_INTERIOR, block->extent, block->ward->context, block};
    if (address == block->extent.address)
        found.standing = block->owners > 0 ? MP_STANDING_LIVE : MP_STANDING_FREED;
    return found;
}

struct mp_lookup mp_check_look_up(uint64_t address)
{
    mp_books_lock();
    struct mp_lookup found = look_up(address);
    mp_books_unlock();
    return found;
}

void mp_check_add_owner(uint64_t address)
{
    mp_books_lock();
    struct mp_lookup found = look_up(address);
    if (found.standing == MP_STANDING_LIVE)
        found.block->owners++;
    mp_books_unlock();
}

struct mp_lookup mp_check_begin_free(uint64_t address, bool is_host, const void *caller)
{
    mp_books_lock();
    struct mp_lookup found = look_up(address);
    if (found.extent.is_host != is_host)
        found.standing = MP_STANDING_UNKNOWN;
    if (found.standing == MP_STANDING_LIVE) {
        found.block->owners--;
        found.block->frees_begun++;
    } else if (found.standing == MP_STANDING_FREED) {
        struct mp_trail again = mp_trail_from(caller);
        mp_report_double_free(found.block, &again);
    }
    mp_books_unlock();
    return found;
}

void mp_check_cancel_free(struct mp_checked *block)
{
    mp_books_lock();
    block->owners++;
    block->frees_begun--;
    mp_books_unlock();
}

void mp_check_forget(struct mp_checked *block)
{
    mp_books_lock();
    mp_books_note_freed(block);
    mp_books_delete(block);
    mp_books_unlock();
}

static void note_stream(struct mp_checked *block, const struct mp_stream_key *key)
{
    block->free_named_a_stream = true;
    block->has_left_home |= mp_stream_is_ordered(&block->home) &&
                            (key->name != block->home.name || key->id != block->home.id);
}

/* Returns whether that was the last owner, whose thread then has the block to itself. */
static bool drop_owner(struct mp_checked *block, struct mp_free_note note)
{
    struct mp_trail trail = mp_trail_from(note.caller);
    mp_books_lock();
    if (note.work == MP_WORK_QUEUED && follow(block, note.stream) != CUDA_SUCCESS)
        note.work = MP_WORK_UNKNOWN;
    block->work = note.work > block->work ? note.work : block->work;
    if (is_ordered(note.stream))
        note_stream(block, &note.stream->key);
    bool is_last = --block->frees_begun == 0 && block->owners == 0;
    if (is_last) {
        block->freed_at = trail;
        mp_books_note_freed(block);
    }
    if (is_last && block->is_described && block->work != MP_WORK_IN_GRAPH)
        mp_sanitizer_withdraw(&block->extent);
    mp_books_unlock();
    return is_last;
}

static CUresult poison(struct mp_checked *block, struct mp_free_note note)
{
    const struct mp_extent *extent = &block->extent;
    if (note.work == MP_WORK_QUEUED)
        return paint(block, extent->address, extent->bytes, note.stream);
    struct mp_stream visit;
    CUresult result = mp_stream_enter(&visit, MILLPOND_ANY_STREAM, block->ward->context);
    if (result != CUDA_SUCCESS)
        return result;
    if (block->event)
        result = mp_cuda.event_synchronize(block->event->handle);
    if (result == CUDA_SUCCESS)
        result = paint(block, extent->address, extent->bytes, NULL);
    mp_stream_leave(&visit);
    return result;
}

CUresult mp_check_end_free(struct mp_checked *block, struct mp_free_note note)
{
    if (!drop_owner(block, note))
        return CUDA_SUCCESS;
    if (block->work > MP_WORK_QUEUED)
        return mp_quarantine_release(block);
    block->has_poison = !block->is_described && poison(block, note) == CUDA_SUCCESS;
    mp_quarantine_add(block);
    return CUDA_SUCCESS;
}
