/* The stand-ins have the names of what they stand for, and only pass the call on. */
#ifndef MILLPOND_TESTS_SYMBOLS_SUBJECT_CALLS_H
#define MILLPOND_TESTS_SYMBOLS_SUBJECT_CALLS_H

#define APART __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

/* Each takes the line that the test should find. */
extern "C" {
/* Prints the line, then its stack: one address, build id and path on each line. */
void cuMemAlloc(int line);
void cudaMalloc(int line);
void millpond_malloc(int line);
void framework_add(int line);
}

#endif
