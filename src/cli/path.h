/* File names. */
#ifndef MILLPOND_CLI_PATH_H
#define MILLPOND_CLI_PATH_H

#include "os/command.h"

#include <stdbool.h>

struct mp_path {
    char text[MP_PATH_CAPACITY];
};

/* Both return false, and set errno, if the result is too long. */
bool mp_path_join(struct mp_path *path, const char *folder, const char *name);
/* `name` in the folder that holds `file`. */
bool mp_path_beside(struct mp_path *path, const char *file, const char *name);

#endif
