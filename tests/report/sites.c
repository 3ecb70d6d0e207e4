/* Blocks and calls summed by call site. */
#include "support.h"

#include "report/report.h"

#include <stdlib.h>

static struct mp_process_report process;

static void gather(void)
{
    load_recording();
    process = (struct mp_process_report){.recording = loaded, .symbols = mp_symbols_open(&loaded)};
    assert_non_null(process.symbols);
    assert_true(mp_sites_gather(&process));
}

static void release(void)
{
    mp_symbols_close(process.symbols);
    free(process.sites.items);
    free(process.block_sites);
}

/* The module's file is missing, so the place is the innermost address. */
static uint32_t add_stack(struct builder *builder, uint64_t inner, uint64_t outer)
{
    if (builder->module_count == 0)
        builder_module(builder, "/nonexistent/job", "ab");
    uint64_t frames[] = {BUILDER_FRAME(1, inner), BUILDER_FRAME(1, outer)};
    return builder_stack(builder, frames, 2);
}

static void stacks_with_one_place_are_one_site_counted_at_the_peak(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder->stack = add_stack(builder, 0x100, 0x900);
    builder_allocate(builder, MP_MEMORY_VIRTUAL, 1, 500);
    builder_free(builder, 1);
    builder->stack = add_stack(builder, 0x200, 0x900);
    builder_allocate(builder, MP_MEMORY_VIRTUAL, 2, 400);
    builder->stack = add_stack(builder, 0x200, 0xA00);
    builder_allocate(builder, MP_MEMORY_VIRTUAL, 3, 300);
    builder->stack = 1;
    builder_free(builder, 3);
    builder_free(builder, 99);
    gather();
    const struct mp_site_summary *sites = process.sites.items;
    assert_int_equal(process.sites.count, 2);
    assert_true(sites[0].peak_bytes == 700 && sites[0].peak_blocks == 2);
    assert_true(sites[0].nanoseconds == 3000 && sites[0].leaked_blocks == 0);
    assert_true(sites[1].peak_bytes == 0 && sites[1].allocated_bytes == 500);
    assert_memory_equal(process.block_sites, ((uint32_t[]){1, 0, 0}), 3 * sizeof(uint32_t));
    release();
}

static void kind_device_and_tag_tell_sites_apart(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_allocate(builder, MP_MEMORY_VIRTUAL, 1, 1);
    builder_allocate(builder, MP_MEMORY_ARRAY, 2, 1);
    builder->device = 1;
    builder_allocate(builder, MP_MEMORY_ARRAY, 3, 1);
    for (uint64_t address = 4; address < 6; address++) {
        builder->tag = builder_text(builder, "weights");
        builder_allocate(builder, MP_MEMORY_ARRAY, address, 1);
    }
    gather();
    assert_true(process.sites.count == 4 && process.sites.items[0].allocations == 2);
    assert_string_equal(process.sites.items[0].tag, "weights");
    release();
}

static void blocks_leak_only_at_an_exit(void **state)
{
    (void)state;
    for (unsigned ending = MP_END_EXIT; ending <= MP_END_DURATION; ending++) {
        struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
        builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 1);
        builder_context_end(builder);
        builder->context = 2;
        builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(1), 20);
        builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(2), 300);
        builder_end(builder, ending);
        builder_free(builder, GRANULE(2));
        gather();
        assert_int_equal(process.sites.items[0].leaked_bytes, ending == MP_END_EXIT ? 21 : 0);
        release();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(stacks_with_one_place_are_one_site_counted_at_the_peak),
        RECORDING_TEST(kind_device_and_tag_tell_sites_apart),
        RECORDING_TEST(blocks_leak_only_at_an_exit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
