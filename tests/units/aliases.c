/* The addresses that pages have moved from, while work that names them is still queued. */
#include "pool/addresses.h"
#include "pool/fence.h"
#include "pool/fill.h"
#include "support/suite.h"

#define QUARTER (16 * MP_MIB)

struct scene {
    CUstream stream;
    /* Freed behind the gate. Their pages have moved to make room for `large`. */
    struct block freed[2];
    struct block kept[2];
    struct block large;
};

static struct scene move_busy_pages(void)
{
    struct scene scene = {.stream = stream_new()};
    set_limit(4 * QUARTER);
    for (size_t i = 0; i < 2; i++) {
        scene.freed[i] = block_new(QUARTER, scene.stream);
        scene.kept[i] = block_new(QUARTER, scene.stream);
    }
    for (size_t i = 0; i < 2; i++) {
        block_use_slowly(&scene.freed[i], scene.stream);
        block_free(scene.freed[i], scene.stream);
    }
    scene.large = block_new(2 * QUARTER, scene.stream);
    return scene;
}

static void free_scene(const struct scene *scene)
{
    block_free(scene->kept[0], scene->stream);
    block_free(scene->kept[1], scene->stream);
    block_free(scene->large, scene->stream);
}

static uint64_t alias_bytes_after_shedding(CUstream stream)
{
    struct mp_call call;
    expect_cuda(mp_call_begin(&call, stream));
    mp_pool_poll(call.pool);
    mp_addresses_shed_aliases(call.pool, 0);
    uint64_t bytes = call.pool->spans.alias_bytes;
    mp_call_end(&call);
    return bytes;
}

TEST(an_alias_is_shed_only_after_its_fence)
{
    struct scene scene = move_busy_pages();
    expect_equal(alias_bytes_after_shedding(scene.stream), 2 * QUARTER);
    settle();
    stream_finish(scene.stream);
    expect_equal(alias_bytes_after_shedding(scene.stream), 0);
    free_scene(&scene);
}

TEST(a_plot_is_not_cleared_of_an_alias_that_is_in_use)
{
    struct scene scene = move_busy_pages();
    struct mp_call call;
    expect_cuda(mp_call_begin(&call, scene.stream));
    struct mp_room room = mp_room_unknown(call.pool);
    uint64_t start = address_of(scene.freed[0].ptr);
    struct mp_filling filling = {
        .room = &room,
        .request = {.pool = call.pool, .lane = call.lane, .size = QUARTER, .page_size = QUARTER},
        .plot = {.start = start, .end = start + QUARTER}};
    CUresult result = mp_fill(&filling);
    uint64_t alias_bytes = call.pool->spans.alias_bytes;
    mp_call_end(&call);

    expect_equal(result, CUDA_ERROR_OUT_OF_MEMORY);
    expect_equal(alias_bytes, 2 * QUARTER);
    free_scene(&scene);
}

TEST(a_moved_page_stays_behind_its_fence)
{
    struct scene scene = move_busy_pages();
    CUstream other = stream_new();
    block_free(scene.large, other);
    /* The free covers none of the work that was queued at the old addresses. */
    expect_equal(stats().pending_bytes, 2 * QUARTER);
    scene.large.ptr = NULL;
    free_scene(&scene);
}
