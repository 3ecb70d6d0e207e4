#include "record/watch.h"

#include "os/os.h"
#include "os/size.h"

/* A stack takes 5 to 50 µs, so a call that needs none for itself gets one only after this long. */
#define SLOW_NANOSECONDS 200000

/* A smaller pageable copy is as fast as any other. */
#define LEAST_NOTABLE_COPY (64 * MP_KIB)

struct mp_watch mp_watch_start(CUstream stream, bool changes_memory)
{
    const struct mp_sink *sink = atomic_load(&mp_sink);
    if (!sink->enter())
        return (struct mp_watch){0};
    struct mp_watch watch = {sink, changes_memory, {.stream = sink->stream(stream)}};
    sink->sign(&watch.call);
    if (changes_memory) {
        /* A new context must be weighed before the call adds to it. */
        sink->context(NULL);
        sink->change(1);
    }
    watch.call.start = mp_os_nanoseconds();
    return watch;
}

bool mp_watch_stop(struct mp_watch *watch)
{
    if (watch->sink)
        watch->call.end = mp_os_nanoseconds();
    return watch->sink != NULL;
}

void mp_watch_end(struct mp_watch *watch)
{
    if (watch->changes_memory)
        watch->sink->change(-1);
    watch->sink->leave();
}

static bool was_slow(const struct mp_watch *watch)
{
    return watch->call.end - watch->call.start >= SLOW_NANOSECONDS;
}

static struct mp_call_stamp stamp(const struct mp_watch *watch, bool needs_stack)
{
    struct mp_call_stamp call = watch->call;
    if (needs_stack || was_slow(watch))
        call.stack = watch->sink->stack();
    return call;
}

void mp_watch_allocation(struct mp_watch *watch, struct mp_block_note block)
{
    struct mp_place_of_work place = watch->sink->context(block.context);
    struct mp_allocation_record record = {
        MP_HEAD(mp_allocation_record, MP_RECORD_ALLOCATION, block.kind),
        .call = stamp(watch, true),
        .address = block.address,
        .bytes = block.bytes,
        .size = block.size ? block.size : block.bytes,
        .context = place.context,
        .device = (uint16_t)(block.device ? (uint32_t)*block.device : place.device),
        .flags = block.address ? block.flags : MP_BLOCK_FAILED};
    watch->sink->write(&record.head);
    if (!block.is_reused)
        watch->sink->usage(block.context, MP_USAGE_PLAIN);
    mp_watch_end(watch);
}

void mp_watch_owner(struct mp_watch *watch, enum mp_record_type type, uint64_t address)
{
    struct mp_free_record record = {MP_HEAD(mp_free_record, (uint8_t)type, 0),
                                    .call = stamp(watch, false), .address = address};
    watch->sink->write(&record.head);
    mp_watch_end(watch);
}

void mp_watch_wait(struct mp_watch *watch, enum mp_record_type type, unsigned kind, uint64_t object)
{
    struct mp_wait_record record = {MP_HEAD(mp_wait_record, (uint8_t)type, kind),
                                    stamp(watch, false), object};
    watch->sink->write(&record.head);
    mp_watch_end(watch);
}

void mp_watch_copy(struct mp_watch *watch, enum mp_copy_kind kind, uint64_t bytes, uint64_t rows,
                   uint32_t flags)
{
    bool is_notable =
        (flags & MP_COPY_WRITE_COMBINED) ||
        ((flags & MP_COPY_PAGEABLE) && (bytes >= LEAST_NOTABLE_COPY || (flags & MP_COPY_RAGGED)));
    struct mp_copy_record record = {MP_HEAD(mp_copy_record, MP_RECORD_COPY, kind),
                                    stamp(watch, is_notable), bytes,
                                    (uint32_t)mp_min(rows, UINT32_MAX), flags};
    watch->sink->write(&record.head);
    mp_watch_end(watch);
}

void mp_watch_launch(struct mp_watch *watch, enum mp_launch_kind kind, bool is_first)
{
    if (!is_first && !was_slow(watch))
        return;
    struct mp_launch_record record = {MP_HEAD(mp_launch_record, MP_RECORD_LAUNCH, kind),
                                      stamp(watch, true)};
    watch->sink->write(&record.head);
}

void mp_watch_pool(const struct mp_watch *watch, struct mp_pool_record record,
                   enum mp_memory_kind kind)
{
    record.head = (struct mp_record)MP_HEAD(mp_pool_record, MP_RECORD_POOL, kind);
    record.time = mp_os_nanoseconds();
    watch->sink->write(&record.head);
}
