/* What the command, and not the library, asks of the platform. A call that fails sets errno. */
#ifndef MILLPOND_OS_COMMAND_H
#define MILLPOND_OS_COMMAND_H

#include <stdbool.h>

#define MP_PATH_CAPACITY 4096

/* Makes the standard streams carry bytes unchanged, and a console show them as UTF-8. */
void mp_os_prepare_streams(void);

/* Sets an environment variable, unless the user has. */
void mp_os_suggest_variable(const char *name, const char *value);

/* The file that mp_os_library_open found, or NULL. Valid until the next call. */
const char *mp_os_library_path(void *library);

enum mp_os_file_kind {
    MP_OS_FILE_ABSENT,
    MP_OS_FILE_PLAIN,
    MP_OS_FILE_FOLDER,
    /* A pipe or a device. */
    MP_OS_FILE_SPECIAL,
    /* It cannot be told, and errno says why. */
    MP_OS_FILE_UNKNOWN
};

enum mp_os_file_kind mp_os_file_kind(const char *path);

/* For a file that exists. */
bool mp_os_may_write(const char *path);

/* Finds out by making a file and removing it. */
bool mp_os_can_create_in(const char *folder);

/* For a folder that exists. */
bool mp_os_absolute_path(const char *folder, char absolute[MP_PATH_CAPACITY]);

/* Whether two names of plain files lead to the same one. */
bool mp_os_is_same_file(const char *first, const char *second);

#endif
