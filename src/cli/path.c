#include "cli/path.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool fits(int length)
{
    if (length >= 0 && length < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool mp_path_join(struct mp_path *path, const char *folder, const char *name)
{
    return fits(snprintf(path->text, sizeof path->text, "%s/%s", folder, name));
}

bool mp_path_beside(struct mp_path *path, const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    int folder_length = slash ? (int)(slash + 1 - file) : 0;
    return fits(snprintf(path->text, sizeof path->text, "%.*s%s", folder_length, file, name));
}
