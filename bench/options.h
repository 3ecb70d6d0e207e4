/* What the benchmarks' option parsers share. Whatever is wrong prints the usage and exits. */
#ifndef MILLPOND_BENCH_OPTIONS_H
#define MILLPOND_BENCH_OPTIONS_H

#include <getopt.h>

enum {
    MOST_MILLISECONDS = 60000
};

/* Each program defines it. */
extern const char bench_usage[];

/* Returns the next option's key, or 0 after the last. `known` has --help, with the key 'h'. */
int next_option(int argc, char **argv, const struct option *known);

_Noreturn void reject(const char *expected, const char *text);

/* Of names with commas between. Bit i stands for name_at(i), which is NULL after the last. */
unsigned parse_list(char *list, const char *(*name_at)(int index));

unsigned parse_count(const char *text, unsigned most);

#endif
