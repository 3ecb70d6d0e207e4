#include "cli/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_BYTES sizeof(struct mp_run_counters)

static struct mp_run_counters *map_counters(const char *path)
{
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct stat status;
    void *memory = MAP_FAILED;
    if (fstat(file, &status) == 0 && status.st_size == (off_t)FILE_BYTES)
        memory = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return memory == MAP_FAILED ? NULL : memory;
}

/* The file has no hole, because filling one on a full disk would kill the program. */
static bool fill_and_close(int file)
{
    int error = posix_fallocate(file, 0, FILE_BYTES);
    close(file);
    errno = error;
    return error == 0;
}

bool mp_counters_create(struct mp_counters *counters, const char *folder,
                        struct mp_problem *problem)
{
    const char *enclosing = getenv(MP_RUN_COUNTERS);
    char *path = counters->path.text;
    int file = mp_path_join(&counters->path, folder, "counters-XXXXXX") ? mkstemp(path) : -1;
    counters->own = file >= 0 && fill_and_close(file) ? map_counters(path) : NULL;
    if (counters->own) {
        counters->enclosing = enclosing ? map_counters(enclosing) : NULL;
        if (setenv(MP_RUN_COUNTERS, path, 1) == 0)
            return true;
    }
    mp_problem_set(problem, 0, "cannot make a file in %s: %s", folder, strerror(errno));
    if (file >= 0)
        unlink(path);
    return false;
}

struct mp_totals mp_counters_collect(struct mp_counters *counters)
{
    struct mp_totals totals = {.processes = counters->own->processes,
                               .staged_copies = counters->own->staged_copies,
                               .findings = counters->own->findings};
    for (size_t i = 0; i < MP_RUN_TALLIES; i++) {
        totals.hits += counters->own->tallies[i].hits;
        totals.allocations += counters->own->tallies[i].allocations;
    }
    unlink(counters->path.text);
    munmap(counters->own, FILE_BYTES);
    if (counters->enclosing) {
        counters->enclosing->processes += totals.processes;
        counters->enclosing->staged_copies += totals.staged_copies;
        counters->enclosing->findings += totals.findings;
        counters->enclosing->tallies[0].allocations += totals.allocations;
        counters->enclosing->tallies[0].hits += totals.hits;
        munmap(counters->enclosing, FILE_BYTES);
    }
    return totals;
}
