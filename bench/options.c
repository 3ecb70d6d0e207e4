#include "options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2
};

void reject(const char *expected, const char *text)
{
    fprintf(stderr, "%s: '%s' is not %s\n%s", program_invocation_short_name, text, expected,
            bench_usage);
    exit(EXIT_USAGE);
}

int next_option(int argc, char **argv, const struct option *known)
{
    int key = getopt_long(argc, argv, "h", known, NULL);
    if (key == 'h' || key == '?') {
        fputs(bench_usage, key == 'h' ? stdout : stderr);
        exit(key == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
    }
    if (key == -1 && optind < argc)
        reject("an option", argv[optind]);
    return key == -1 ? 0 : key;
}

unsigned parse_list(char *list, const char *(*name_at)(int index))
{
    unsigned chosen = 0;
    while (list) {
        const char *name = strsep(&list, ",");
        int index = 0;
        while (name_at(index) && strcmp(name_at(index), name) != 0)
            index++;
        if (!name_at(index))
            reject("one of the names for this option", name);
        chosen |= 1U << index;
    }
    return chosen;
}

unsigned parse_count(const char *text, unsigned most)
{
    char *end = NULL;
    unsigned long count = strtoul(text, &end, 10);
    if (*end || count < 1 || count > most) {
        char expected[64];
        snprintf(expected, sizeof expected, "a number from 1 to %u", most);
        reject(expected, text);
    }
    return (unsigned)count;
}
