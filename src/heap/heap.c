#include "heap/heap.h"

#include "os/os.h"
#include "os/size.h"

#include <stdlib.h>
#include <string.h>

#define ARRAY_RECORDS 64
#define FIRST_TABLE_BITS 5U

/* The recent block escapes the count of unfenced bytes, so it must be small beside any bound. */
#define LARGEST_RECENT (2 * MP_MIB)

static struct mp_range *take_record(struct mp_heap *heap)
{
    struct mp_range *record = heap->spare;
    MP_ASSERT(record);
    heap->spare = record->above;
    return record;
}

static void spare_record(struct mp_heap *heap, struct mp_range *record)
{
    record->above = heap->spare;
    heap->spare = record;
}

/* An array's first record only links it to the other arrays. */
static bool add_array(struct mp_heap *heap)
{
    struct mp_range *array = mp_os_aligned_new(ARRAY_RECORDS * sizeof *array);
    if (!array)
        return false;
    array->above = heap->arrays;
    heap->arrays = array;
    for (int i = ARRAY_RECORDS - 1; i > 0; i--)
        spare_record(heap, &array[i]);
    return true;
}

static uint64_t bucket_count(const struct mp_heap *heap)
{
    return heap->table ? (uint64_t)1 << (64 - heap->table_shift) : 0;
}

MP_INLINE struct mp_range **bucket_of(const struct mp_heap *heap, uint64_t address)
{
    return &heap->table[address / MP_ALIGNMENT * 0x9E3779B97F4A7C15U >> heap->table_shift];
}

MP_INLINE void enter_in_table(struct mp_heap *heap, struct mp_range *block)
{
    struct mp_range **bucket = bucket_of(heap, block->address);
    block->next_in_table = *bucket;
    *bucket = block;
}

/* The link that points to the block at `address`, or the NULL that ends its chain. */
MP_INLINE struct mp_range **link_to(const struct mp_heap *heap, uint64_t address)
{
    struct mp_range **link = bucket_of(heap, address);
    while (*link && (*link)->address != address)
        link = &(*link)->next_in_table;
    return link;
}

static bool grow_table(struct mp_heap *heap)
{
    uint64_t old_count = bucket_count(heap);
    uint64_t count = old_count ? 2 * old_count : (uint64_t)1 << FIRST_TABLE_BITS;
    struct mp_range **old = heap->table;
    struct mp_range **table = calloc(count, sizeof(struct mp_range *));
    if (!table)
        return false;
    heap->table = table;
    heap->table_shift = 64 - mp_highest_bit(count);
    heap->table_capacity = count / 4 * 3;
    for (uint64_t i = 0; i < old_count; i++) {
        while (old[i]) {
            struct mp_range *block = old[i];
            old[i] = block->next_in_table;
            enter_in_table(heap, block);
        }
    }
    free(old);
    return true;
}

bool mp_heap_prepare(struct mp_heap *heap)
{
    const struct mp_range *spare = heap->spare;
    if (!(spare && spare->above && spare->above->above) && !add_array(heap))
        return false;
    return heap->block_count < heap->table_capacity || grow_table(heap);
}

static void link_ranges(struct mp_range *below, struct mp_range *above)
{
    below->above = above;
    above->below = below;
}

#define NOTHING ((struct mp_interval){UINT64_MAX, 0})

MP_INLINE struct mp_interval unfenced_part(const struct mp_heap *heap, const struct mp_range *idle)
{
    return idle->serial == heap->serial ? idle->unfenced : NOTHING;
}

MP_INLINE uint64_t length_of(struct mp_interval interval)
{
    return mp_excess(interval.end, interval.start);
}

/* `range` is, or was, part of an idle range with this unfenced part. */
MP_INLINE void inherit(struct mp_range *range, struct mp_interval unfenced)
{
    range->unfenced.start = mp_max(unfenced.start, range->address);
    range->unfenced.end = mp_min(unfenced.end, mp_range_end(range));
    range->serial -= unfenced.end != 0 && range->unfenced.start >= range->unfenced.end;
}

/* Makes a new record of the first `size` bytes of `range`, which is in no bin. */
MP_INLINE struct mp_range *split_off(struct mp_heap *heap, struct mp_range *range, uint64_t size)
{
    struct mp_interval unfenced = unfenced_part(heap, range);
    struct mp_range *first = take_record(heap);
    first->address = range->address;
    first->size = size;
    first->serial = range->serial;
    link_ranges(range->below, first);
    link_ranges(first, range);
    range->address += size;
    range->size -= size;
    inherit(first, unfenced);
    inherit(range, unfenced);
    return first;
}

MP_INLINE struct mp_range *carve(struct mp_heap *heap, struct mp_range *idle, uint64_t bytes)
{
    uint64_t size = mp_heap_size_for(bytes);
    struct mp_range *block = idle;
    MP_ASSERT(idle->state == MP_RANGE_IDLE && idle->size >= size);
    mp_bins_remove(&heap->idle, idle);
    if (idle->size > size) {
        block = split_off(heap, idle, size);
        mp_bins_insert(&heap->idle, idle);
    }
    uint64_t reused = length_of(unfenced_part(heap, block));
    heap->unfenced_bytes -= reused;
    heap->reused_bytes += reused;
    heap->allocations++;
    block->state = MP_RANGE_LIVE;
    block->padding = (uint16_t)(size - bytes);
    block->claims = NULL;
    enter_in_table(heap, block);

    heap->block_count++;
    heap->big_block_count += size >= MP_BIG_BLOCK;
    heap->padding_bytes += size - bytes;
    heap->live_bytes += size;
    heap->peak_bytes = mp_max(heap->peak_bytes, heap->live_bytes);
    return block;
}

struct mp_range *mp_heap_carve(struct mp_heap *heap, struct mp_range *idle, uint64_t bytes)
{
    return carve(heap, idle, bytes);
}

MP_INLINE void strike_block(struct mp_heap *heap, const struct mp_range *block)
{
    heap->block_count--;
    heap->big_block_count -= block->size >= MP_BIG_BLOCK;
    heap->padding_bytes -= block->padding;
    heap->live_bytes -= block->size;
}

/* `range` takes over the addresses of an idle neighbour, and the later of their serials. */
MP_INLINE void absorb(struct mp_heap *heap, struct mp_range *range, struct mp_range *neighbour)
{
    struct mp_interval unfenced = unfenced_part(heap, neighbour);
    heap->unfenced_bytes -= length_of(unfenced);
    range->unfenced.start = mp_min(range->unfenced.start, unfenced.start);
    range->unfenced.end = mp_max(range->unfenced.end, unfenced.end);
    range->serial = mp_max(range->serial, neighbour->serial);
    range->size += neighbour->size;
    mp_bins_remove(&heap->idle, neighbour);
    link_ranges(neighbour->below, neighbour->above);
    spare_record(heap, neighbour);
}

MP_INLINE void make_idle(struct mp_heap *heap, struct mp_range *range)
{
    struct mp_interval whole = {range->address, mp_range_end(range)};
    range->unfenced = range->serial == heap->serial ? whole : NOTHING;
    if (range->below->state == MP_RANGE_IDLE) {
        range->address = range->below->address;
        absorb(heap, range, range->below);
    }
    if (range->above->state == MP_RANGE_IDLE)
        absorb(heap, range, range->above);
    range->state = MP_RANGE_IDLE;
    heap->unfenced_bytes += length_of(range->unfenced);
    mp_bins_insert(&heap->idle, range);
}

MP_INLINE void finish_free(struct mp_heap *heap, struct mp_range *block)
{
    strike_block(heap, block);
    block->serial = heap->serial;
    make_idle(heap, block);
}

void mp_heap_flush(struct mp_heap *heap)
{
    if (heap->recent)
        finish_free(heap, heap->recent);
    heap->recent = NULL;
}

static struct mp_range *allocate_anew(struct mp_heap *heap, uint64_t bytes)
{
    mp_heap_flush(heap);
    struct mp_range *idle = mp_bins_fit(&heap->idle, mp_heap_size_for(bytes));
    if (MP_UNLIKELY(!idle || !heap->spare || heap->block_count == heap->table_capacity))
        return NULL;
    return carve(heap, idle, bytes);
}

struct mp_range *mp_heap_allocate(struct mp_heap *heap, uint64_t bytes)
{
    struct mp_range *block = heap->recent;
    if (!block || block->size - block->padding != bytes)
        return allocate_anew(heap, bytes);
    heap->recent = NULL;
    heap->reused_bytes += block->size;
    block->serial = heap->serial;
    enter_in_table(heap, block);
    return block;
}

/* Returns NULL if there is no such block, or if it has claims. */
MP_INLINE struct mp_range *take_from_table(struct mp_heap *heap, uint64_t address)
{
    if (MP_UNLIKELY(!heap->table))
        return NULL;
    struct mp_range **link = link_to(heap, address);
    struct mp_range *block = *link;
    if (MP_UNLIKELY(!block || block->claims))
        return NULL;
    *link = block->next_in_table;
    return block;
}

bool mp_heap_free(struct mp_heap *heap, uint64_t address)
{
    struct mp_range *block = take_from_table(heap, address);
    if (MP_UNLIKELY(!block))
        return false;
    struct mp_range *due = heap->recent;
    heap->recent = block;
    if (due)
        finish_free(heap, due);
    if (block->size > LARGEST_RECENT)
        mp_heap_flush(heap);
    return true;
}

uint64_t mp_heap_park(struct mp_heap *heap, uint64_t address)
{
    struct mp_range *block = take_from_table(heap, address);
    if (!block)
        return 0;
    block->next_in_table = heap->parked;
    heap->parked = block;
    heap->parked_count++;
    heap->parked_bytes += block->size;
    return block->size;
}

struct mp_range *mp_heap_unpark(struct mp_heap *heap)
{
    struct mp_range *block = heap->parked;
    heap->parked = block->next_in_table;
    heap->parked_count--;
    heap->parked_bytes -= block->size;
    enter_in_table(heap, block);
    return block;
}

struct mp_range *mp_heap_find(struct mp_heap *heap, uint64_t address)
{
    return heap->table ? *link_to(heap, address) : NULL;
}

static struct mp_range *make_edge(struct mp_range *record)
{
    *record = (struct mp_range){.below = record, .above = record, .state = MP_RANGE_EDGE};
    return record;
}

struct mp_range *mp_heap_add(struct mp_heap *heap, const struct mp_range *addresses,
                             struct mp_runs neighbours, struct mp_range **edge)
{
    *edge = neighbours.below ? neighbours.below : make_edge(take_record(heap));
    struct mp_range *range = take_record(heap);
    range->address = addresses->address;
    range->size = addresses->size;
    range->serial = addresses->serial;
    link_ranges((*edge)->below, range);
    if (neighbours.above) {
        link_ranges(range, neighbours.above->above);
        link_ranges(neighbours.above->below, *edge);
        spare_record(heap, neighbours.above);
    } else {
        link_ranges(range, *edge);
    }
    make_idle(heap, range);
    return range;
}

struct mp_range *mp_heap_part_fenced(struct mp_heap *heap, struct mp_range *range)
{
    if (range->serial != heap->serial)
        return NULL;
    bool has_head = range->unfenced.start - range->address >= MP_LARGE_RANGE;
    if (!has_head && mp_range_end(range) - range->unfenced.end < MP_LARGE_RANGE)
        return NULL;
    uint64_t boundary = has_head ? range->unfenced.start : range->unfenced.end;
    mp_bins_remove(&heap->idle, range);
    struct mp_range *first = split_off(heap, range, boundary - range->address);
    first->state = MP_RANGE_IDLE;
    mp_bins_insert(&heap->idle, first);
    mp_bins_insert(&heap->idle, range);
    return has_head ? first : range;
}

struct mp_runs mp_heap_cut(struct mp_heap *heap, struct mp_range *edge, struct mp_range *range)
{
    if (range->state == MP_RANGE_IDLE) {
        heap->unfenced_bytes -= length_of(unfenced_part(heap, range));
        mp_bins_remove(&heap->idle, range);
    } else {
        *link_to(heap, range->address) = range->next_in_table;
        strike_block(heap, range);
    }

    struct mp_range *below = range->below;
    struct mp_range *above = range->above;
    struct mp_runs rest = {NULL, NULL};
    if (above != edge) {
        rest.above = make_edge(range);
        link_ranges(edge->below, rest.above);
        link_ranges(rest.above, above);
    } else {
        spare_record(heap, range);
    }
    if (below != edge) {
        rest.below = edge;
        link_ranges(below, edge);
    } else {
        spare_record(heap, edge);
    }
    return rest;
}

void mp_heap_clear(struct mp_heap *heap)
{
    for (uint64_t i = 0; i < bucket_count(heap); i++) {
        for (struct mp_range *block = heap->table[i]; block; block = block->next_in_table)
            free(block->claims);
    }
    free(heap->table);
    while (heap->arrays) {
        struct mp_range *array = heap->arrays;
        heap->arrays = array->above;
        mp_os_aligned_delete(array);
    }
    uint64_t serial = heap->serial;
    memset(heap, 0, sizeof *heap);
    heap->serial = serial;
}
