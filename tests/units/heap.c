/* Which part of an idle range a heap lets other streams have. These need no driver. */
#include "heap/heap.h"

#include "support/suite.h"

#define START MP_GIB
#define BLOCKS 4

static struct mp_heap heap;

static void fill_with_blocks(void)
{
    struct mp_range addresses = {.address = START, .size = BLOCKS * MP_MIB};
    struct mp_range *edge = NULL;
    mp_heap_open_fence(&heap, 1);
    expect(mp_heap_prepare(&heap), "no host memory");
    mp_heap_add(&heap, &addresses, (struct mp_runs){NULL, NULL}, &edge);
    for (uint64_t i = 0; i < BLOCKS; i++)
        expect_equal(mp_heap_allocate(&heap, MP_MIB)->address, START + i * MP_MIB);
}

static void free_block(uint64_t index)
{
    expect(mp_heap_free(&heap, START + index * MP_MIB), "block %d is not live", (int)index);
    mp_heap_flush(&heap);
}

static void expect_only_one_fenced(const uint64_t order[BLOCKS])
{
    fill_with_blocks();
    free_block(order[0]);
    mp_heap_open_fence(&heap, 2);
    for (size_t i = 1; i < BLOCKS; i++)
        free_block(order[i]);
    expect_equal(heap.unfenced_bytes, (BLOCKS - 1) * MP_MIB);

    const struct mp_range *fenced = mp_heap_part_fenced(&heap, mp_bins_top(&heap.idle));
    expect(fenced, "nothing is fenced");
    expect_equal(fenced->address, START + order[0] * MP_MIB);
    expect_equal(fenced->size, MP_MIB);
    expect_equal(fenced->serial, 1);
}

TEST_ALONE(frees_that_merge_downwards_stay_unfenced)
{
    expect_only_one_fenced((const uint64_t[]){0, 1, 2, 3});
}

TEST_ALONE(frees_that_merge_upwards_stay_unfenced)
{
    expect_only_one_fenced((const uint64_t[]){3, 2, 1, 0});
}
