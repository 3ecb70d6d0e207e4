/*
 * A heap that carves blocks from runs of addresses, in O(1), with its books in host memory.
 *
 * The ranges of a run form a ring in address order, closed by an edge: a range of no size that
 * stands for the run and that nothing merges with. No two idle ranges are neighbours. Live blocks
 * are found by address in a chained hash table. The caller locks. All zero is an empty heap.
 */
#ifndef MILLPOND_HEAP_HEAP_H
#define MILLPOND_HEAP_HEAP_H

#include "heap/bins.h"

/* Blocks of this size are counted apart: the holes that they leave are what wastes pages. */
#define MP_BIG_BLOCK ((uint64_t)1 << 20)

enum mp_range_state {
    MP_RANGE_EDGE,
    MP_RANGE_IDLE,
    MP_RANGE_LIVE
};

struct mp_heap {
    /* The open fence, which is given to the ranges that are freed, and the idle bytes under it. */
    uint64_t serial;
    uint64_t unfenced_bytes;
    /* Unfenced bytes that have been allocated again since the fence opened. */
    uint64_t reused_bytes;
    uint64_t allocations;
    uint64_t block_count;
    uint64_t big_block_count;
    /* The sizes of live blocks, the most that this has been, and their padding. */
    uint64_t live_bytes;
    uint64_t peak_bytes;
    uint64_t padding_bytes;

    /*
     * The block freed last, if it is small, in case the same size is asked for next. It has left
     * the table, but all else counts it as live until mp_heap_flush.
     */
    struct mp_range *recent;

    /* Blocks that have left the table in the same way until mp_heap_unpark, and their sizes. */
    struct mp_range *parked;
    uint64_t parked_count;
    uint64_t parked_bytes;

    struct mp_range **table;
    uint64_t table_capacity;
    unsigned table_shift;

    /* Records not in use, and the arrays that they were allocated in. Linked by `above`. */
    struct mp_range *spare;
    struct mp_range *arrays;

    struct mp_bins idle;
};

/* What is left of a run after a cut: the edges of the parts below and above it, or NULL. */
struct mp_runs {
    struct mp_range *below;
    struct mp_range *above;
};

static inline uint64_t mp_heap_size_for(uint64_t bytes)
{
    return (bytes + MP_ALIGNMENT - 1) & ~(uint64_t)(MP_ALIGNMENT - 1);
}

/* Takes enough host memory for one mp_heap_add and one mp_heap_allocate. False if there is none. */
bool mp_heap_prepare(struct mp_heap *heap);

/*
 * Returns NULL if nothing fits, or if mp_heap_prepare is due. The block has the serial that
 * covers its memory.
 */
struct mp_range *mp_heap_allocate(struct mp_heap *heap, uint64_t bytes);

/* The same from a given idle range, which is large enough, in a prepared heap. */
struct mp_range *mp_heap_carve(struct mp_heap *heap, struct mp_range *idle, uint64_t bytes);

/* Frees the live block at `address`, unless there is none or it has claims. */
bool mp_heap_free(struct mp_heap *heap, uint64_t address);

/*
 * Sets aside the live block at `address`, for someone else to free, and returns its size. Returns 0
 * if there is none or it has claims.
 */
uint64_t mp_heap_park(struct mp_heap *heap, uint64_t address);

/* Makes a parked block an ordinary live one again. There must be one. */
struct mp_range *mp_heap_unpark(struct mp_heap *heap);

/* Finishes the last free. Only allocating, freeing and parking may be done without this. */
void mp_heap_flush(struct mp_heap *heap);

/* The live block that starts at `address`, or NULL. */
struct mp_range *mp_heap_find(struct mp_heap *heap, uint64_t address);

/*
 * Adds idle addresses to a prepared heap, joining the runs that they touch, and sets *edge to the
 * edge of the whole. Returns the idle range that they became part of.
 */
struct mp_range *mp_heap_add(struct mp_heap *heap, const struct mp_range *addresses,
                             struct mp_runs neighbours, struct mp_range **edge);

/*
 * In a prepared heap, makes an idle range of its own of a large end of `range` that a closed fence
 * covers, or returns NULL. The caller must cut it out.
 */
struct mp_range *mp_heap_part_fenced(struct mp_heap *heap, struct mp_range *range);

/* Everything that has been freed is now under a closed fence, and `serial` is the open one. */
static inline void mp_heap_open_fence(struct mp_heap *heap, uint64_t serial)
{
    heap->serial = serial;
    heap->unfenced_bytes = 0;
    heap->reused_bytes = 0;
}

/* Takes a range, idle or live, out of its run and out of the heap. Its record is gone. */
struct mp_runs mp_heap_cut(struct mp_heap *heap, struct mp_range *edge, struct mp_range *range);

/* Forgets everything but the serial, and returns the host memory. */
void mp_heap_clear(struct mp_heap *heap);

#endif
