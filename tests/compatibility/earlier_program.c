/* Linked against a libmillpond.so.0 whose symbols have no versions, and run with today's. */
#include <dlfcn.h>
#include <millpond.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define CALL(name) ((void (*)(void))millpond_##name)

static void every_call_binds_to_the_current_library(void **state)
{
    (void)state;
    /* clang-format off */
    void (*const calls[])(void) = {
        CALL(download), CALL(download_2d), CALL(free), CALL(get_options), CALL(get_stats),
        CALL(host_choice), CALL(host_free), CALL(host_malloc), CALL(last_error), CALL(locate),
        CALL(malloc), CALL(malloc_pitch), CALL(predict_costs), CALL(record), CALL(reserve),
        CALL(retain), CALL(set_options), CALL(set_out_of_memory_callback), CALL(set_tag),
        CALL(trim), CALL(upload), CALL(upload_2d)};
    /* clang-format on */
    for (size_t i = 0; i < sizeof calls / sizeof calls[0]; i++) {
        Dl_info found;
        assert_true(dladdr((void *)calls[i], &found));
        assert_string_equal(found.dli_fname, BUILT_LIBRARY);
    }
}

static void a_block_is_allocated_counted_and_freed(void **state)
{
    (void)state;
    void *block = NULL;
    millpond_stats stats = {.size = sizeof stats};
    assert_int_equal(millpond_malloc(&block, 1000, NULL), MILLPOND_OK);
    assert_int_equal(millpond_get_stats(0, &stats), MILLPOND_OK);
    assert_int_equal(stats.requested_bytes, 1000);
    assert_int_equal(millpond_free(block, NULL), MILLPOND_OK);
    assert_int_equal(millpond_free(block, NULL), MILLPOND_ERROR_INVALID_POINTER);
}

/* Programs have these compiled in, but they are in no function's type, where abidiff looks. */
static void constants_keep_their_values(void **state)
{
    (void)state;
    assert_int_equal((uintptr_t)MILLPOND_ANY_STREAM, UINTPTR_MAX);
    assert_int_equal(MILLPOND_ALL_DEVICES, -1);
    assert_int_equal(MILLPOND_HOST, -2);
    assert_int_equal(MILLPOND_NO_LIMIT, SIZE_MAX);
    assert_int_equal(MILLPOND_DEFAULT, 0);
    assert_int_equal(MILLPOND_ON, 1);
    assert_int_equal(MILLPOND_OFF, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_call_binds_to_the_current_library),
                                       cmocka_unit_test(a_block_is_allocated_counted_and_freed),
                                       cmocka_unit_test(constants_keep_their_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
