#include "cli/path.h"

#include "os/os.h"

#include <errno.h>
#include <stdio.h>

static bool fits(int length)
{
    if (length >= 0 && length < MP_PATH_CAPACITY)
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
    int folder_length = (int)(mp_os_file_name(file) - file);
    return fits(snprintf(path->text, sizeof path->text, "%.*s%s", folder_length, file, name));
}
