#include "os/command.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(MP_PATH_CAPACITY >= PATH_MAX, "realpath needs this much");

/* They are so already. */
void mp_os_prepare_streams(void)
{
}

void mp_os_suggest_variable(const char *name, const char *value)
{
    setenv(name, value, 0); /* NOLINT(concurrency-mt-unsafe) */
}

const char *mp_os_library_path(void *library)
{
    struct link_map *map = NULL;
    return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : NULL;
}

enum mp_os_file_kind mp_os_file_kind(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT ? MP_OS_FILE_ABSENT : MP_OS_FILE_UNKNOWN;
    if (S_ISREG(status.st_mode))
        return MP_OS_FILE_PLAIN;
    return S_ISDIR(status.st_mode) ? MP_OS_FILE_FOLDER : MP_OS_FILE_SPECIAL;
}

bool mp_os_may_write(const char *path)
{
    return access(path, W_OK) == 0;
}

/* Permissions alone do not tell: root may not create files in /proc either. */
bool mp_os_can_create_in(const char *folder)
{
    char trial[MP_PATH_CAPACITY + sizeof "/.millpond-XXXXXX"];
    snprintf(trial, sizeof trial, "%s/.millpond-XXXXXX", folder);
    int file = mkstemp(trial);
    if (file < 0)
        return false;
    close(file);
    unlink(trial);
    return true;
}

bool mp_os_absolute_path(const char *folder, char absolute[MP_PATH_CAPACITY])
{
    return realpath(folder, absolute) != NULL;
}

bool mp_os_is_same_file(const char *first, const char *second)
{
    struct stat statuses[2];
    return stat(first, &statuses[0]) == 0 && stat(second, &statuses[1]) == 0 &&
           statuses[0].st_dev == statuses[1].st_dev && statuses[0].st_ino == statuses[1].st_ino;
}
