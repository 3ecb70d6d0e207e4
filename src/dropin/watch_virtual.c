/* Virtual memory. A page lasts until it has been released, and unmapped everywhere. */
#include "dropin/retry.h"
#include "dropin/watch_memory.h"

#include <stdlib.h>

/* A handle is reused at once, so pages are recorded under numbers that no address can equal. */
#define FIRST_NUMBER ((uint64_t)1 << 63)

struct page {
    uint64_t number;
    unsigned references;
};

/* A page's handle, or an address at which it is mapped. */
struct reference {
    struct mp_node node;
    struct page *page;
};

/*
 * Guards both trees. It is held across a release or an unmap, whose handle or address is then free.
 */
static struct mp_lock lock;
static struct mp_node *handles;
static struct mp_node *mappings;

static struct page *page_at(struct mp_node *tree, uint64_t key)
{
    struct mp_node *node = mp_tree_floor(tree, key);
    return node && node->address == key ? MP_CONTAINER(node, struct reference, node)->page : NULL;
}

static bool refer(struct mp_node **tree, uint64_t key, struct page *page)
{
    struct reference *reference = page && !page_at(*tree, key) ? malloc(sizeof *reference) : NULL;
    if (!reference)
        return false;
    *reference = (struct reference){{.address = key}, page};
    page->references++;
    mp_tree_insert(tree, &reference->node);
    return true;
}

/* Drops the references whose keys are in [first, first + count). */
static void drop(struct mp_watch *watch, struct mp_node **tree, uint64_t first, uint64_t count)
{
    struct mp_node *node = NULL;
    while ((node = mp_tree_ceiling(*tree, first)) != NULL && node->address - first < count) {
        struct reference *reference = MP_CONTAINER(node, struct reference, node);
        mp_tree_remove(tree, node);
        if (--reference->page->references == 0) {
            struct mp_free_record record = {MP_HEAD(mp_free_record, MP_RECORD_FREE, 0),
                                            .call = watch->call,
                                            .address = reference->page->number};
            watch->sink->write(&record.head);
            watch->call.start = watch->call.end;
            free(reference->page);
        }
        free(reference);
    }
}

static uint64_t enter_page(CUmemGenericAllocationHandle handle)
{
    static uint64_t next_number = FIRST_NUMBER;
    struct page *page = calloc(1, sizeof *page);
    mp_lock(&lock);
    uint64_t number = next_number++;
    if (refer(&handles, handle, page))
        page->number = number;
    else
        free(page);
    mp_unlock(&lock);
    return number;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    MP_RETRYING(result, cuMemCreate, handle, bytes, properties, flags);
    struct mp_block_note block = {MP_MEMORY_VIRTUAL, .bytes = bytes};
    if (watch.sink && result == CUDA_SUCCESS) {
        block.address = enter_page(*handle);
        if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
            block.kind = MP_MEMORY_PINNED;
        else if (properties->location.id < MP_MOST_DEVICES)
            block.device = &properties->location.id;
    }
    return mp_watched_block(&watch, result, block);
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    struct mp_watch watch = mp_watch_call(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    MP_RETRYING(result, cuMemMap, address, bytes, offset, handle, flags);
    if (!mp_watch_stop(&watch))
        return result;
    mp_lock(&lock);
    if (result == CUDA_SUCCESS)
        refer(&mappings, address, page_at(handles, handle));
    mp_unlock(&lock);
    mp_watch_end(&watch);
    return result;
}

static struct mp_watch begin_drop(void)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    if (watch.sink)
        mp_lock(&lock);
    return watch;
}

static CUresult end_drop(struct mp_watch *watch, CUresult result, struct mp_node **tree,
                         uint64_t first, uint64_t count)
{
    if (!mp_watch_stop(watch))
        return result;
    if (result == CUDA_SUCCESS)
        drop(watch, tree, first, count);
    mp_unlock(&lock);
    mp_watch_end(watch);
    return result;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    struct mp_watch watch = begin_drop();
    return end_drop(&watch, MP_REAL(cuMemRelease, handle), &handles, handle, 1);
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes)
{
    struct mp_watch watch = begin_drop();
    return end_drop(&watch, MP_REAL(cuMemUnmap, address, bytes), &mappings, address, bytes);
}
