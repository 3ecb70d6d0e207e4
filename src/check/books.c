#include "check/books.h"

#include <stdlib.h>

static struct mp_lock lock;
static _Thread_local bool has_lock;
static _Atomic(struct mp_ward *) wards;
static struct mp_node *by_address;

void mp_books_lock(void)
{
    mp_lock(&lock);
    has_lock = true;
}

void mp_books_unlock(void)
{
    has_lock = false;
    mp_unlock(&lock);
}

bool mp_books_are_locked_by_caller(void)
{
    return has_lock;
}

struct mp_ward *mp_wards(void)
{
    return atomic_load(&wards);
}

CUresult mp_ward_of(struct mp_context *context, struct mp_ward **ward)
{
    for (*ward = mp_wards(); *ward; *ward = (*ward)->older) {
        if ((*ward)->context == context)
            return CUDA_SUCCESS;
    }
    struct mp_ward *made = calloc(1, sizeof *made);
    if (!made)
        return MP_NO_HOST_MEMORY;
    CUresult result = mp_cuda.stream_create(&made->stream, CU_STREAM_NON_BLOCKING);
    if (result != CUDA_SUCCESS) {
        free(made);
        return result;
    }
    made->older = mp_wards();
    made->context = context;
    mp_list_init(&made->live);
    mp_list_init(&made->unseen);
    mp_list_init(&made->seen);
    mp_list_init(&made->releases);
    atomic_store(&wards, made);
    *ward = made;
    return CUDA_SUCCESS;
}

struct mp_checked *mp_books_at(uint64_t address)
{
    struct mp_node *node = mp_tree_floor(by_address, address);
    struct mp_checked *block = node ? MP_CONTAINER(node, struct mp_checked, node) : NULL;
    return block && address - block->extent.base < block->extent.size ? block : NULL;
}

static struct mp_overhead *overhead_of(const struct mp_checked *block)
{
    return &block->ward->overhead[block->extent.is_host];
}

void mp_books_add(struct mp_checked *block)
{
    block->node.address = block->extent.base;
    mp_tree_insert(&by_address, &block->node);
    mp_list_append(&block->ward->live, &block->link);
    overhead_of(block)->guard_bytes += block->extent.size - block->extent.bytes;
}

void mp_books_note_freed(struct mp_checked *block)
{
    struct mp_overhead *overhead = overhead_of(block);
    mp_list_remove(&block->link);
    overhead->guard_bytes -= block->extent.size - block->extent.bytes;
    overhead->freed_bytes += block->extent.size;
    overhead->freed_blocks++;
}

void mp_books_delete(struct mp_checked *block)
{
    struct mp_overhead *overhead = overhead_of(block);
    overhead->freed_bytes -= block->extent.size;
    overhead->freed_blocks--;
    mp_tree_remove(&by_address, &block->node);
    mp_event_drop(block->event);
    free(block);
}

static void bury(struct mp_ward *ward)
{
    MP_LIST_EACH (link, &ward->live) {
        if (mp_checked_of(link)->frees_begun > 0)
            continue;
        mp_books_note_freed(mp_checked_of(link));
        mp_list_append(&ward->seen, link);
    }
    mp_list_splice(&ward->seen, &ward->unseen);
    MP_LIST_EACH (link, &ward->seen)
        mp_books_delete(mp_checked_of(link));
    mp_list_init(&ward->seen);
}

void mp_books_bury(void)
{
    for (struct mp_ward *ward = mp_wards(); ward; ward = ward->older) {
        if (!mp_context_is_alive(ward->context))
            bury(ward);
    }
}

/* The accounts were read a moment earlier, so they may lack what the books have. */
static void move(uint64_t *from, uint64_t *to, uint64_t bytes)
{
    bytes = mp_min(bytes, *from);
    *from -= bytes;
    *to += bytes;
}

void mp_check_correct(millpond_stats *stats, int device)
{
    mp_books_lock();
    mp_books_bury();
    for (const struct mp_ward *ward = mp_wards(); ward; ward = ward->older) {
        if (device >= 0 && device != ward->context->device)
            continue;
        const struct mp_overhead *overhead = &ward->overhead[device == MILLPOND_HOST];
        move(&stats->requested_bytes, &stats->padding_bytes, overhead->guard_bytes);
        move(&stats->requested_bytes, &stats->pending_bytes, overhead->freed_bytes);
        stats->live_blocks = mp_excess(stats->live_blocks, overhead->freed_blocks);
    }
    mp_books_unlock();
}
