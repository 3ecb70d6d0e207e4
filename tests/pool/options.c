/* Options and their variables. */
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

#define UNTOUCHED 0x5A

TEST(options_read_back_with_defaults_filled_in)
{
    expect_equal(options_in_force().limit_bytes, MILLPOND_NO_LIMIT);
    expect_equal(options_in_force().peer_access, MILLPOND_ON);
    expect_equal(options_in_force().shareable,
                 setting("MILLPOND_SHAREABLE", 0) ? MILLPOND_ON : MILLPOND_OFF);

    millpond_options options = {.size = sizeof options,
                                .limit_bytes = 123456789,
                                .shareable = MILLPOND_ON,
                                .peer_access = MILLPOND_OFF};
    expect_ok(millpond_set_options(0, &options));
    millpond_options now = options_in_force();
    assert_memory_equal(&now, &options, sizeof options);
    set_limit(0);
    expect_equal(options_in_force().peer_access, MILLPOND_ON);
}

TEST(a_bad_option_is_named_and_changes_nothing)
{
    millpond_options options = {.size = sizeof options, .limit_bytes = MP_GIB, .shareable = 3};
    expect_status(millpond_set_options(0, &options), MILLPOND_ERROR_INVALID_VALUE);
    expect_error_to_say("shareable");
    options = (millpond_options){.size = sizeof options, .limit_bytes = MP_GIB, .peer_access = -1};
    expect_status(millpond_set_options(0, &options), MILLPOND_ERROR_INVALID_VALUE);
    expect_error_to_say("peer_access");
    expect_equal(options_in_force().limit_bytes, MILLPOND_NO_LIMIT);
}

TEST(only_the_limit_changes_while_memory_is_held)
{
    int32_t was = options_in_force().shareable;
    millpond_options options = {.size = sizeof options, .limit_bytes = MP_GIB};
    options.shareable = was == MILLPOND_ON ? MILLPOND_OFF : MILLPOND_ON;
    struct block block = block_new(MP_MIB, NULL);
    assert_int_not_equal(millpond_set_options(0, &options), MILLPOND_OK);
    expect_equal(options_in_force().shareable, was);
    expect_equal(options_in_force().limit_bytes, MILLPOND_NO_LIMIT);
    set_limit(MP_GIB);

    block_free(block, NULL);
    expect_trim_to_return_everything();
    expect_ok(millpond_set_options(0, &options));
    block_cycle(MP_MIB, NULL);
}

TEST(a_lower_limit_trims_towards_it)
{
    struct block kept = block_new(40 * MP_MIB, NULL);
    block_cycle(256 * MP_MIB, NULL);
    set_limit(128 * MP_MIB);
    expect_at_most(stats().held_bytes, 128 * MP_MIB);

    set_limit(SMALLEST_PAGE);
    expect_at_most(stats().held_bytes, 40 * MP_MIB + LARGEST_PAGE);
    expect_out_of_memory(40 * MP_MIB, NULL);
    block_fill(&kept, NULL);
    block_check(&kept, NULL);
    block_free(kept, NULL);
}

static void expect_untouched_from(const void *memory, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        expect(((const unsigned char *)memory)[i] == UNTOUCHED, "byte %zu was written", i);
}

TEST(older_structs_are_accepted)
{
    millpond_options options;
    memset(&options, UNTOUCHED, sizeof options);
    options.size = offsetof(millpond_options, shareable);
    options.limit_bytes = MP_GIB;
    expect_ok(millpond_set_options(0, &options));
    options.limit_bytes = 0;
    expect_ok(millpond_get_options(0, &options));
    expect_equal(options.limit_bytes, MP_GIB);
    expect_untouched_from(&options, offsetof(millpond_options, shareable), sizeof options);

    millpond_stats accounts;
    memset(&accounts, UNTOUCHED, sizeof accounts);
    accounts.size = offsetof(millpond_stats, padding_bytes);
    expect_ok(millpond_get_stats(0, &accounts));
    expect_equal(accounts.requested_bytes, 0);
    expect_equal(accounts.size, offsetof(millpond_stats, padding_bytes));
    expect_untouched_from(&accounts, accounts.size, sizeof accounts);
}

TEST(newer_structs_are_accepted_unless_they_ask_for_something_unknown)
{
    struct {
        millpond_options known;
        uint64_t unknown;
    } options = {.known = {.size = sizeof options, .limit_bytes = MP_GIB}};
    expect_ok(millpond_set_options(0, &options.known));
    options.unknown = 1;
    assert_int_not_equal(millpond_set_options(0, &options.known), MILLPOND_OK);
    expect_ok(millpond_get_options(0, &options.known));
    expect_equal(options.known.limit_bytes, MP_GIB);

    struct {
        millpond_stats known;
        uint64_t unknown;
    } accounts = {.known = {.size = sizeof accounts, .live_blocks = 1}};
    expect_ok(millpond_get_stats(0, &accounts.known));
    expect_equal(accounts.known.live_blocks, 0);
    expect_equal(accounts.unknown, 0);
}

TEST(a_struct_without_its_size_is_an_error)
{
    millpond_options options = {0};
    millpond_stats accounts = {0};
    expect_status(millpond_set_options(0, &options), MILLPOND_ERROR_INVALID_VALUE);
    expect_status(millpond_get_options(0, &options), MILLPOND_ERROR_INVALID_VALUE);
    expect_status(millpond_get_stats(0, &accounts), MILLPOND_ERROR_INVALID_VALUE);
    expect_error_to_say("size");
}

TEST(a_shareable_block_is_located_in_its_allocation)
{
    millpond_options options = {.size = sizeof options, .shareable = MILLPOND_ON};
    expect_ok(millpond_set_options(0, &options));
    CUresult (*get_range)(CUdeviceptr *, size_t *, CUdeviceptr) =
        (__typeof__(get_range))driver_find("cuMemGetAddressRange_v2");
    struct block blocks[] = {block_new(1000, NULL), block_new(1000, NULL),
                             block_new(40 * MP_MIB, NULL)};
    void *base = NULL;
    size_t offset = 0;
    for (size_t i = 0; i < COUNT(blocks); i++) {
        expect_ok(millpond_locate(blocks[i].ptr, &base, &offset));
        assert_ptr_equal((char *)base + offset, blocks[i].ptr);
        CUdeviceptr start = 0;
        size_t bytes = 0;
        expect_cuda(get_range(&start, &bytes, address_of(blocks[i].ptr)));
        expect_equal(address_of(base), start);
        expect_at_most(offset + blocks[i].bytes, bytes);
    }
    expect_status(millpond_locate(&base, &base, &offset), MILLPOND_ERROR_INVALID_POINTER);
    expect_status(millpond_locate(blocks[0].ptr, NULL, &offset), MILLPOND_ERROR_INVALID_VALUE);
    expect_status(millpond_locate(blocks[0].ptr, &base, NULL), MILLPOND_ERROR_INVALID_VALUE);
    for (size_t i = 0; i < COUNT(blocks); i++)
        block_free(blocks[i], NULL);
}

TEST(locating_a_block_on_pages_names_the_option)
{
    skip_unless(pages_can_move());
    struct block block = block_new(MP_MIB, NULL);
    void *base = NULL;
    size_t offset = 0;
    expect_status(millpond_locate(block.ptr, &base, &offset), MILLPOND_ERROR_UNSUPPORTED);
    expect_error_to_say("shareable");
    block_free(block, NULL);
}

TEST_ALONE(variables_are_defaults_that_are_read_once)
{
    setenv("MILLPOND_LIMIT", "0.5GiB", 1);
    setenv("MILLPOND_SHAREABLE", "1", 1);
    setenv("MILLPOND_PEER_ACCESS", "0", 1);
    fixture_begin(TEST_KIND_YOUNG);
    expect_out_of_memory(512 * MP_MIB + 1, NULL);
    setenv("MILLPOND_LIMIT", "nonsense", 1);
    millpond_options expected = {.size = sizeof expected,
                                 .limit_bytes = 512 * MP_MIB,
                                 .shareable = MILLPOND_ON,
                                 .peer_access = MILLPOND_OFF};
    millpond_options now = options_in_force();
    assert_memory_equal(&now, &expected, sizeof now);

    millpond_options chosen = {.size = sizeof chosen,
                               .limit_bytes = MILLPOND_NO_LIMIT,
                               .shareable = MILLPOND_OFF,
                               .peer_access = MILLPOND_ON};
    expect_ok(millpond_set_options(0, &chosen));
    now = options_in_force();
    assert_memory_equal(&now, &chosen, sizeof now);
    block_free(block_new(600 * MP_MIB, NULL), NULL);
    expect_trim_to_return_everything();
    set_limit(0);
    now = options_in_force();
    assert_memory_equal(&now, &expected, sizeof now);
}

struct variable {
    const char *name;
    const char *value;
};

static void start_with_a_bad_variable(const void *argument)
{
    const struct variable *variable = argument;
    setenv(variable->name, variable->value, 1);
    for (int i = 0; i < 2; i++) {
        void *ptr = &ptr;
        expect_status(millpond_malloc(&ptr, 1, NULL), MILLPOND_ERROR_INVALID_VALUE);
        expect(!ptr, "a failed request left its pointer set");
        expect_error_to_say(variable->name);
        expect_error_to_say(variable->value);
    }
}

TEST_ALONE(a_bad_variable_is_an_error_that_names_it)
{
    static const struct variable variables[] = {{"MILLPOND_LIMIT", "lots"},
                                                {"MILLPOND_LIMIT", "-1"},
                                                {"MILLPOND_LIMIT", "99999999TiB"},
                                                {"MILLPOND_SHAREABLE", "perhaps"},
                                                {"MILLPOND_PEER_ACCESS", "7"}};
    pid_t children[COUNT(variables)];
    for (size_t i = 0; i < COUNT(variables); i++)
        children[i] = child_start(start_with_a_bad_variable, &variables[i]);
    for (size_t i = 0; i < COUNT(variables); i++)
        child_expect_success(children[i]);
}
