/* Compares src/driver/'s declarations with NVIDIA's. The lists come from generate.cmake. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/*
 * As the driver's own build sees it, cuda.h declares each exported symbol, old versions included,
 * instead of renaming every call to its newest version.
 */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cudaTypedefs.h>

#include <driver_lists.h>
#include <our_types.h>

#include "driver/calls.h"

/* Macro arguments below are types and members, which cannot stand in parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression) */
#define SAME_TYPE(ours, theirs) __builtin_types_compatible_p(ours, theirs)
#define FIELD_SIZE(type, field) sizeof(((type *)NULL)->field)

#define SIGNATURE(field, symbol, since, parameters)                                                \
    {#symbol, SAME_TYPE(CUresult parameters, __typeof__(symbol))},
#define VERSION(symbol, type) {#symbol, SAME_TYPE(__typeof__(&symbol), type)},
#define CONSTANT(name) {#name, (intptr_t)our_##name == (intptr_t)name},
#define ALIAS(type) {#type, SAME_TYPE(our_##type, type)},
#define AGGREGATE(type)                                                                            \
    {#type, sizeof(our_##type) == sizeof(type) && _Alignof(our_##type) == _Alignof(type)},
#define FIELD(type, field)                                                                         \
    {#type "." #field, offsetof(our_##type, field) == offsetof(type, field) &&                     \
                           FIELD_SIZE(our_##type, field) == FIELD_SIZE(type, field)},

struct comparison {
    const char *name;
    bool matches;
};

static const struct comparison signatures[] = {MP_DRIVER_CALLS(SIGNATURE){NULL, false}};
static const struct comparison versions[] = {EACH_VERSION(VERSION){NULL, false}};
static const struct comparison aliases[] = {EACH_ALIAS(ALIAS){NULL, false}};
static const struct comparison aggregates[] = {EACH_AGGREGATE(AGGREGATE){NULL, false}};
static const struct comparison fields[] = {EACH_FIELD(FIELD){NULL, false}};
/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */

static void assert_all_match(const struct comparison *comparisons)
{
    int mismatches = 0;
    for (const struct comparison *each = comparisons; each->name; each++) {
        if (!each->matches)
            print_error("%s differs from NVIDIA's\n", each->name);
        mismatches += !each->matches;
    }
    assert_int_equal(mismatches, 0);
}

static void calls_have_the_drivers_signatures(void **state)
{
    (void)state;
    assert_all_match(signatures);
}

static void calls_came_with_the_version_stated(void **state)
{
    (void)state;
    assert_int_equal(sizeof versions, sizeof signatures);
    assert_all_match(versions);
}

static void constants_have_the_drivers_values(void **state)
{
    (void)state;
    /* Not static: some are handles, and casting those is no constant expression. */
    const struct comparison constants[] = {EACH_CONSTANT(CONSTANT){NULL, false}};
    assert_all_match(constants);
}

static void handles_and_integers_are_the_drivers_types(void **state)
{
    (void)state;
    assert_all_match(aliases);
}

static void structs_and_enums_have_the_drivers_layout(void **state)
{
    (void)state;
    assert_all_match(aggregates);
    assert_all_match(fields);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_have_the_drivers_signatures),
        cmocka_unit_test(calls_came_with_the_version_stated),
        cmocka_unit_test(constants_have_the_drivers_values),
        cmocka_unit_test(handles_and_integers_are_the_drivers_types),
        cmocka_unit_test(structs_and_enums_have_the_drivers_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
