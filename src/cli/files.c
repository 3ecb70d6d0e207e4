#include "cli/files.h"

#include "report/text_lines.h"
#include "trace/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum content {
    CONTENT_NONE,
    CONTENT_RECORDING,
    CONTENT_OTHER,
    /* It cannot be read, and errno says why. */
    CONTENT_UNKNOWN
};

/* Opens only regular files, since a pipe would block or lose data. */
static enum content inspect(const char *path, struct mp_preamble *preamble)
{
    *preamble = (struct mp_preamble){.run = 0};
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT ? CONTENT_NONE : CONTENT_UNKNOWN;
    if (!S_ISREG(status.st_mode))
        return CONTENT_OTHER;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return CONTENT_UNKNOWN;
    ssize_t length = read(file, preamble, sizeof *preamble);
    close(file);
    if (length <= 0)
        return length == 0 ? CONTENT_NONE : CONTENT_UNKNOWN;
    return memcmp(preamble->magic, MP_RECORDING_MAGIC, sizeof preamble->magic) == 0
               ? CONTENT_RECORDING
               : CONTENT_OTHER;
}

static bool cannot_write(const char *path, struct mp_problem *problem)
{
    return mp_problem_set(problem, 0, "cannot write %s: %s", path, strerror(errno));
}

/* Permissions alone do not tell: root may not create files in /proc either. */
static bool can_create_beside(const char *path)
{
    struct mp_path trial;
    int file = mp_path_beside(&trial, path, ".millpond-XXXXXX") ? mkstemp(trial.text) : -1;
    if (file < 0)
        return false;
    close(file);
    unlink(trial.text);
    return true;
}

static bool can_write(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT && can_create_beside(path);
    errno = EISDIR;
    return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
}

bool mp_file_check_for_recording(const char *path, struct mp_problem *problem)
{
    struct mp_preamble preamble;
    enum content content = inspect(path, &preamble);
    if (content == CONTENT_UNKNOWN || !can_write(path) || !can_create_beside(path))
        return cannot_write(path, problem);
    return content != CONTENT_OTHER ||
           mp_problem_set(problem, 0, "will not replace %s, which is not a recording", path);
}

bool mp_file_check_for_output(const char *path, struct mp_problem *problem)
{
    struct mp_preamble preamble;
    enum content content = inspect(path, &preamble);
    if (content == CONTENT_RECORDING)
        return mp_problem_set(problem, 0, "will not replace %s, which is a recording", path);
    return (content != CONTENT_UNKNOWN && can_write(path)) || cannot_write(path, problem);
}

uint64_t mp_file_run(const char *path)
{
    struct mp_preamble preamble;
    return inspect(path, &preamble) == CONTENT_RECORDING ? preamble.run : 0;
}

bool mp_file_absolute(const char *name, struct mp_path *path, struct mp_problem *problem)
{
    struct mp_path relative;
    struct mp_path folder;
    return (mp_path_beside(&relative, name, ".") && realpath(relative.text, folder.text) &&
            mp_path_join(path, folder.text, mp_file_name(name))) ||
           cannot_write(name, problem);
}

bool mp_file_is_same(const char *first, const char *second)
{
    struct stat statuses[2];
    if (stat(first, &statuses[0]) == 0 && stat(second, &statuses[1]) == 0)
        return S_ISREG(statuses[0].st_mode) && statuses[0].st_dev == statuses[1].st_dev &&
               statuses[0].st_ino == statuses[1].st_ino;
    struct mp_path paths[2];
    struct mp_problem problem;
    return mp_file_absolute(first, &paths[0], &problem) &&
           mp_file_absolute(second, &paths[1], &problem) &&
           strcmp(paths[0].text, paths[1].text) == 0;
}
