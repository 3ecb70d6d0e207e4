/*
 * Declares and runs tests. A program takes parts of names as arguments: it runs the tests that
 * match one of them, or all if there is none, less those that match one written as "-part".
 *
 * A CUDA context is dear, so tests share a process. After a failure, a crash or a hang the rest
 * go on in a new one, and so one fault is reported once.
 */
#ifndef MILLPOND_TESTS_RUNNER_H
#define MILLPOND_TESTS_RUNNER_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum test_kind {
    TEST_KIND_YOUNG,
    TEST_KIND_MATURE,
    TEST_KIND_ALONE
};

void test_add(const char *name, void (*body)(void), enum test_kind kind);

#define TEST_DEFINE(name, additions)                                                               \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        additions;                                                                                 \
    }                                                                                              \
    static void name(void)

/* Starts with device 0's primary context current and an empty pool, and must free its blocks. */
#define TEST(name) TEST_DEFINE(name, test_add(#name, name, TEST_KIND_YOUNG))

/* Runs twice, since a stream's first frees all fence and its later ones seldom do. */
#define TEST_AT_EACH_AGE(name)                                                                     \
    TEST_DEFINE(name, test_add(#name "/young", name, TEST_KIND_YOUNG);                             \
                test_add(#name "/mature", name, TEST_KIND_MATURE))

/* Has a process of its own, in which neither CUDA nor Millpond has started. */
#define TEST_ALONE(name) TEST_DEFINE(name, test_add(#name, name, TEST_KIND_ALONE))

/* Unlike cmocka's assertions, these work on any thread and in a forked child. */
#define expect(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))
#define expect_equal(a, b) expect_order(a, "==", b)
#define expect_at_most(a, b) expect_order(a, "<=", b)
#define expect_order(a, order, b)                                                                  \
    expect_order_at(__FILE__, __LINE__, #a " " order " " #b, (uint64_t)(a), *(order), (uint64_t)(b))

__attribute__((format(printf, 3, 4))) _Noreturn void fail_at(const char *file, int line,
                                                             const char *format, ...);
void expect_order_at(const char *file, int line, const char *claim, uint64_t a, char order,
                     uint64_t b);

void skip_unless(bool condition);

/* For a test that changes the process for good: the next one gets a new process. */
void retire_process(void);

/* Kills the process, and so fails the test, unless it ends within this time. */
void set_watchdog(unsigned seconds);

/* The number in an environment variable, or `fallback` if it is not set. */
uint64_t setting(const char *variable, uint64_t fallback);

/* Runs `body` in a child, which then exits as a program does. process.h has the terms. */
pid_t child_start(void (*body)(const void *), const void *argument);
void child_expect_success(pid_t child);

#endif
