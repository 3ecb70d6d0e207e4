#include "check/quarantine.h"

#include "check/findings.h"
#include "order/capture.h"
#include "os/os.h"
#include "os/process.h"

#include <stdlib.h>

/* For each context. The block freed last stays, however large it is. */
#define MOST_BYTES (256 * MP_MIB)
#define MOST_BLOCKS 1024

#define NAP_NANOSECONDS 100000

atomic_bool mp_check_is_on;

static mp_check_release release;
static uint32_t process;

/* Blocks that have left the quarantine, and those of them that their allocator has again. */
static _Atomic uint64_t releases_begun;
static _Atomic uint64_t releases_ended;

/* Returns whether it was whole. Here and in the next two, the block's context is current. */
static bool inspect(const struct mp_checked *block, uint64_t start, uint64_t end)
{
    struct mp_damage damage =
        mp_find_damage((struct mp_surface){start, end, block->extent.is_host, block->ward->stream});
    if (damage.bytes > 0)
        mp_report_damage(block, damage);
    return damage.bytes == 0;
}

static void inspect_guards(struct mp_checked *block)
{
    const struct mp_extent *extent = &block->extent;
    if (!block->has_guards)
        return;
    bool front_is_whole = inspect(block, extent->base, extent->address);
    bool back_is_whole =
        inspect(block, extent->address + extent->bytes, extent->base + extent->size);
    block->has_guards = front_is_whole && back_is_whole;
}

static bool is_painted_yet(const struct mp_checked *block)
{
    return !block->event || mp_cuda.event_query(block->event->handle) == CUDA_SUCCESS;
}

static bool enter(struct mp_stream *visit, const struct mp_ward *ward)
{
    return mp_context_is_alive(ward->context) &&
           mp_stream_enter(visit, MILLPOND_ANY_STREAM, ward->context) == CUDA_SUCCESS;
}

CUresult mp_quarantine_release(struct mp_checked *block)
{
    struct mp_extent extent = block->extent;
    struct mp_ward *ward = block->ward;
    struct mp_stream visit;
    bool has_entered = enter(&visit, ward);
    bool is_done = has_entered && (!block->event ||
                                   mp_cuda.event_synchronize(block->event->handle) == CUDA_SUCCESS);
    /* Our own painting may still be queued, and the allocator does not know of it. */
    bool is_in_doubt = block->event && !is_done;
    /* The sanitizer must go on allowing what a graph may use at any launch. */
    bool must_stay = block->is_described && block->work == MP_WORK_IN_GRAPH;
    mp_lock(&mp_books_lock);
    if (is_done)
        inspect_guards(block);
    if (is_done && block->has_poison)
        inspect(block, extent.address, extent.address + extent.bytes);
    mp_books_delete(block);
    mp_unlock(&mp_books_lock);
    if (has_entered)
        mp_stream_leave(&visit);
    if (must_stay || !mp_context_is_alive(ward->context))
        return CUDA_SUCCESS;
    return release(extent.base, extent.is_host, is_in_doubt ? MILLPOND_ANY_STREAM : ward->stream);
}

static bool is_full(const struct mp_ward *ward)
{
    uint64_t blocks = ward->overhead[0].freed_blocks + ward->overhead[1].freed_blocks;
    uint64_t bytes = ward->overhead[0].freed_bytes + ward->overhead[1].freed_bytes;
    return blocks > MOST_BLOCKS || (blocks > 1 && bytes > MOST_BYTES);
}

static struct mp_checked *take_oldest(struct mp_ward *ward, bool (*is_due)(const struct mp_ward *))
{
    mp_lock(&mp_books_lock);
    struct mp_link *list = mp_list_is_empty(&ward->seen) ? &ward->unseen : &ward->seen;
    struct mp_link *oldest = !mp_list_is_empty(list) && is_due(ward) ? list->next : NULL;
    if (oldest) {
        mp_list_remove(oldest);
        atomic_fetch_add(&releases_begun, 1);
    }
    mp_unlock(&mp_books_lock);
    return oldest ? mp_checked_of(oldest) : NULL;
}

static void release_while(struct mp_ward *ward, bool (*is_due)(const struct mp_ward *))
{
    for (struct mp_checked *block; (block = take_oldest(ward, is_due));) {
        mp_quarantine_release(block);
        atomic_fetch_add(&releases_ended, 1);
    }
}

/* An overrun is reported as soon as it can be seen, since the program may not live long. */
static void see_to_the_unseen(struct mp_ward *ward)
{
    MP_LIST_EACH (link, &ward->unseen) {
        if (!is_painted_yet(mp_checked_of(link)))
            break;
        inspect_guards(mp_checked_of(link));
        mp_list_remove(link);
        mp_list_append(&ward->seen, link);
    }
}

void mp_quarantine_add(struct mp_checked *block)
{
    struct mp_ward *ward = block->ward;
    struct mp_stream visit;
    bool has_entered = enter(&visit, ward);
    mp_lock(&mp_books_lock);
    mp_list_append(&ward->unseen, &block->link);
    if (has_entered)
        see_to_the_unseen(ward);
    mp_unlock(&mp_books_lock);
    if (has_entered)
        mp_stream_leave(&visit);
    release_while(ward, is_full);
}

static bool always(const struct mp_ward *ward)
{
    (void)ward;
    return true;
}

static bool is_named(const struct mp_ward *ward, CUcontext context)
{
    return !context || ward->context->handle == context;
}

bool mp_check_flush(CUcontext context)
{
    static _Thread_local uint64_t releases_seen;
    for (struct mp_ward *ward = mp_wards(); ward; ward = ward->older) {
        if (is_named(ward, context))
            release_while(ward, always);
    }
    uint64_t begun = atomic_load(&releases_begun);
    while (atomic_load(&releases_ended) < begun)
        mp_os_sleep(NAP_NANOSECONDS);
    bool has_news = begun != releases_seen;
    releases_seen = begun;
    return has_news;
}

void mp_check_inspect(CUcontext context)
{
    mp_check_flush(context);
    for (struct mp_ward *ward = mp_wards(); ward; ward = ward->older) {
        struct mp_stream visit;
        if (!is_named(ward, context) || !enter(&visit, ward))
            continue;
        mp_lock(&mp_books_lock);
        MP_LIST_EACH (link, &ward->live) {
            if (is_painted_yet(mp_checked_of(link)))
                inspect_guards(mp_checked_of(link));
        }
        mp_unlock(&mp_books_lock);
        mp_stream_leave(&visit);
    }
}

/* The driver registered its own exit handler earlier, so this runs while it still works. */
static void inspect_at_exit(void)
{
    if (mp_os_process_id() != process)
        return;
    if (!mp_capture_in_progress())
        mp_contexts_synchronize();
    mp_check_inspect(NULL);
}

static void list_leaks(void)
{
    if (mp_os_process_id() != process)
        return;
    mp_lock(&mp_books_lock);
    mp_report_leaks();
    mp_unlock(&mp_books_lock);
}

bool mp_check_start(mp_check_release release_function, _Atomic uint64_t *findings)
{
    if (mp_is_checking())
        return true;
    release = release_function;
    process = mp_os_process_id();
    mp_findings_count_in(findings);
    if (atexit(inspect_at_exit) != 0)
        return false;
    mp_os_after_exit(list_leaks);
    atomic_store(&mp_check_is_on, true);
    return true;
}
