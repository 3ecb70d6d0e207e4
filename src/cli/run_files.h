/* The recordings of one `millpond explain` or `millpond run --record`. */
#ifndef MILLPOND_CLI_RUN_FILES_H
#define MILLPOND_CLI_RUN_FILES_H

#include "cli/path.h"
#include "trace/problem.h"

#include <stddef.h>
#include <stdint.h>

struct mp_run_files {
    /* As the user named it, and from the root. */
    const char *name;
    struct mp_path path;
    uint64_t run;
    /* Sorted, and each beside `name`. */
    char **found;
    size_t count;
    size_t capacity;
};

/* Checks the name, and tells the programs that this process starts to record to it. */
bool mp_run_files_prepare(struct mp_run_files *files, const char *name, struct mp_problem *problem);

/* Fills in `found`. Release the files even after a failure. */
bool mp_run_files_find(struct mp_run_files *files, struct mp_problem *problem);

/* Waits a few seconds at most for each of those found to have its end record. */
void mp_run_files_await_ends(const struct mp_run_files *files);

/* Writes those found to standard error as a shell's words, with a pattern if there are many. */
void mp_run_files_print(const struct mp_run_files *files);

void mp_run_files_release(struct mp_run_files *files);

#endif
