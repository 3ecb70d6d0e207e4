/*
 * What the tests of explain, report and diff share. Each test works in a scratch folder of its own,
 * which holds links named `millpond` and `probe`. A helper that cannot do its job fails the test.
 */
#ifndef MILLPOND_TESTS_EXPLAIN_SUPPORT_H
#define MILLPOND_TESTS_EXPLAIN_SUPPORT_H

#include "os/size.h"
#include "support/builder.h"
#include "support/texts.h"

#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

/* A name as a program might have it, as a terminal must show it, and as JSON must give it. */
#define AWKWARD "a\x1b[2J\"\\\n\xff"
#define AWKWARD_SHOWN "a\\x1b[2J\"\\\\x0a\\xff"
#define AWKWARD_IN_JSON "a\x1b[2J\"\\\n\xef\xbf\xbd"

#define DIED_OF(signal) (-(signal))

int enter_scratch(void **state);
int leave_scratch(void **state);

/* Of the last command. */
extern char *output;
extern char *errors;

/* Runs `./millpond ARGUMENTS` through a shell, and expects that exit status or DIED_OF(signal). */
void run_millpond(const char *arguments, int status);

/* These last until the test ends. */
char *read_file(const char *path);
json_t *parse_json(const char *text);

void write_file(const char *path, const char *text);

/* The value at a path such as "processes/0/pid", which must exist. */
json_t *value_at(json_t *root, const char *path);
#define assert_integer_at(root, path, number)                                                      \
    assert_int_equal(json_integer_value(value_at(root, path)), number)
#define assert_string_at(root, path, text)                                                         \
    assert_string_equal(json_string_value(value_at(root, path)), text)

size_t count_of(const char *text, const char *part);

/* At most that many lines of 100 characters, all valid UTF-8 and none a control. */
void assert_fits(const char *text, size_t lines);

/* A process that holds `bytes`, tagged, beside a context of 500 MiB. The builder stays open. */
void start_recording(struct builder *builder, struct builder_options options, const char *tag,
                     uint64_t bytes);
void finish_recording(struct builder *builder);

#endif
