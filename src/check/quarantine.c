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

static mp_check_release give_back;
static uint32_t process;

/* A block on its way from the quarantine to its allocator. It is on its thread's stack. */
struct release {
    struct mp_link link;
    uint64_t number;
    uint32_t thread;
};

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
    mp_books_lock();
    if (is_done)
        inspect_guards(block);
    if (is_done && block->has_poison)
        inspect(block, extent.address, extent.address + extent.bytes);
    mp_books_delete(block);
    mp_books_unlock();
    if (has_entered)
        mp_stream_leave(&visit);
    if (must_stay || !mp_context_is_alive(ward->context))
        return CUDA_SUCCESS;
    return give_back(extent.base, extent.is_host, is_in_doubt ? MILLPOND_ANY_STREAM : ward->stream);
}

static bool is_full(const struct mp_ward *ward)
{
    uint64_t blocks = ward->overhead[0].freed_blocks + ward->overhead[1].freed_blocks;
    uint64_t bytes = ward->overhead[0].freed_bytes + ward->overhead[1].freed_bytes;
    return blocks > MOST_BLOCKS || (blocks > 1 && bytes > MOST_BYTES);
}

/* Returns whether a block was due. */
static bool release_oldest(struct mp_ward *ward, bool (*is_due)(const struct mp_ward *))
{
    mp_books_lock();
    struct mp_link *list = mp_list_is_empty(&ward->seen) ? &ward->unseen : &ward->seen;
    if (mp_list_is_empty(list) || !is_due(ward)) {
        mp_books_unlock();
        return false;
    }
    struct mp_checked *block = mp_checked_of(list->next);
    struct release own = {.number = ++releases_begun, .thread = mp_os_thread_id()};
    mp_list_remove(&block->link);
    mp_list_append(&ward->releases, &own.link);
    mp_books_unlock();

    mp_quarantine_release(block);

    mp_books_lock();
    mp_list_remove(&own.link);
    releases_ended++;
    mp_books_unlock();
    return true;
}

static void release_while(struct mp_ward *ward, bool (*is_due)(const struct mp_ward *))
{
    while (release_oldest(ward, is_due))
        continue;
}

/* The calling thread has one of its own only if a signal handler has interrupted that to exit. */
static bool others_are_releasing(struct mp_ward *ward, uint64_t last_number)
{
    bool found = false;
    mp_books_lock();
    MP_LIST_EACH (link, &ward->releases) {
        const struct release *other = MP_CONTAINER(link, struct release, link);
        found |= other->number <= last_number && other->thread != mp_os_thread_id();
    }
    mp_books_unlock();
    return found;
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
    mp_books_lock();
    mp_list_append(&ward->unseen, &block->link);
    if (has_entered)
        see_to_the_unseen(ward);
    mp_books_unlock();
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

static void flush(struct mp_ward *ward)
{
    release_while(ward, always);
    uint64_t last_number = releases_begun;
    while (!mp_os_has_killed_threads() && others_are_releasing(ward, last_number))
        mp_os_sleep(NAP_NANOSECONDS);
}

bool mp_check_flush(CUcontext context)
{
    static _Thread_local uint64_t releases_seen;
    for (struct mp_ward *ward = mp_wards(); ward; ward = ward->older) {
        if (is_named(ward, context))
            flush(ward);
    }
    uint64_t before = releases_seen;
    releases_seen = releases_ended;
    return releases_seen != before;
}

void mp_check_inspect(CUcontext context)
{
    mp_check_flush(context);
    for (struct mp_ward *ward = mp_wards(); ward; ward = ward->older) {
        struct mp_stream visit;
        if (!is_named(ward, context) || !enter(&visit, ward))
            continue;
        mp_books_lock();
        MP_LIST_EACH (link, &ward->live) {
            if (is_painted_yet(mp_checked_of(link)))
                inspect_guards(mp_checked_of(link));
        }
        mp_books_unlock();
        mp_stream_leave(&visit);
    }
}

static bool may_work_at_exit(void)
{
    return mp_os_process_id() == process && !mp_books_are_locked_by_caller();
}

/* The driver registered its own exit handler earlier, so this runs while it still works. */
static void inspect_at_exit(void)
{
    if (!may_work_at_exit())
        return;
    if (!mp_capture_in_progress())
        mp_contexts_synchronize();
    mp_check_inspect(NULL);
}

static void list_leaks(void)
{
    if (!may_work_at_exit())
        return;
    mp_books_lock();
    mp_report_leaks();
    mp_books_unlock();
}

bool mp_check_start(mp_check_release release, _Atomic uint64_t *findings)
{
    if (mp_is_checking())
        return true;
    give_back = release;
    process = mp_os_process_id();
    mp_findings_count_in(findings);
    if (atexit(inspect_at_exit) != 0)
        return false;
    mp_os_after_exit(list_leaks);
    atomic_store(&mp_check_is_on, true);
    return true;
}
