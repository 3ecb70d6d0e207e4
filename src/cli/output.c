#include "cli/output.h"

#include "os/os.h"
#include "trace/format.h"

#include <errno.h>
#include <stdio.h>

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
    enum mp_os_file_kind kind = mp_os_file_kind(path);
    if (kind == MP_OS_FILE_ABSENT)
        return CONTENT_NONE;
    if (kind != MP_OS_FILE_PLAIN)
        return kind == MP_OS_FILE_UNKNOWN ? CONTENT_UNKNOWN : CONTENT_OTHER;
    FILE *file = fopen(path, "rb");
    if (!file)
        return CONTENT_UNKNOWN;
    size_t length = fread(preamble, 1, sizeof *preamble, file);
    bool has_failed = ferror(file);
    fclose(file);
    if (length == 0)
        return has_failed ? CONTENT_UNKNOWN : CONTENT_NONE;
    return memcmp(preamble->magic, MP_RECORDING_MAGIC, sizeof preamble->magic) == 0
               ? CONTENT_RECORDING
               : CONTENT_OTHER;
}

static bool cannot_write(const char *path, struct mp_problem *problem)
{
    return mp_problem_set(problem, 0, "cannot write %s: %s", path, strerror(errno));
}

static bool can_create_beside(const char *path)
{
    struct mp_path folder;
    return mp_path_beside(&folder, path, ".") && mp_os_can_create_in(folder.text);
}

static bool can_write(const char *path)
{
    enum mp_os_file_kind kind = mp_os_file_kind(path);
    if (kind == MP_OS_FILE_ABSENT)
        return can_create_beside(path);
    if (kind == MP_OS_FILE_FOLDER)
        errno = EISDIR;
    return (kind == MP_OS_FILE_PLAIN || kind == MP_OS_FILE_SPECIAL) && mp_os_may_write(path);
}

bool mp_output_check_recording(const char *path, struct mp_problem *problem)
{
    struct mp_preamble preamble;
    enum content content = inspect(path, &preamble);
    if (content == CONTENT_UNKNOWN || !can_write(path) || !can_create_beside(path))
        return cannot_write(path, problem);
    return content != CONTENT_OTHER ||
           mp_problem_set(problem, 0, "will not replace %s, which is not a recording", path);
}

bool mp_output_check_form(const char *path, struct mp_problem *problem)
{
    struct mp_preamble preamble;
    enum content content = inspect(path, &preamble);
    if (content == CONTENT_RECORDING)
        return mp_problem_set(problem, 0, "will not replace %s, which is a recording", path);
    return (content != CONTENT_UNKNOWN && can_write(path)) || cannot_write(path, problem);
}

uint64_t mp_output_run(const char *path)
{
    struct mp_preamble preamble;
    return inspect(path, &preamble) == CONTENT_RECORDING ? preamble.run : 0;
}

bool mp_output_absolute(const char *name, struct mp_path *path, struct mp_problem *problem)
{
    struct mp_path relative;
    struct mp_path folder;
    return (mp_path_beside(&relative, name, ".") &&
            mp_os_absolute_path(relative.text, folder.text) &&
            mp_path_join(path, folder.text, mp_os_file_name(name))) ||
           cannot_write(name, problem);
}

bool mp_output_is_same(const char *first, const char *second)
{
    enum mp_os_file_kind kind = mp_os_file_kind(first);
    if (kind != MP_OS_FILE_ABSENT)
        return kind == MP_OS_FILE_PLAIN && mp_os_is_same_file(first, second);
    struct mp_path paths[2];
    struct mp_problem problem;
    return mp_output_absolute(first, &paths[0], &problem) &&
           mp_output_absolute(second, &paths[1], &problem) &&
           strcmp(paths[0].text, paths[1].text) == 0;
}
