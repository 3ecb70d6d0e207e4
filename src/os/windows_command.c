/* The command's manifest makes UTF-8 its code page, so arguments and narrow calls are UTF-8. */
#include "os/command.h"

#include "os/os.h"
#include "os/windows_text.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>

static UINT console_code_page;

/* The console outlives the command. */
static void restore_console(void)
{
    fflush(NULL);
    SetConsoleOutputCP(console_code_page);
}

void mp_os_prepare_streams(void)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    console_code_page = GetConsoleOutputCP();
    if (console_code_page != 0 && atexit(restore_console) == 0)
        SetConsoleOutputCP(CP_UTF8);
}

void mp_os_suggest_variable(const char *name, const char *value)
{
    if (!mp_os_variable(name))
        _putenv_s(name, value);
}

const char *mp_os_library_path(void *library)
{
    static char path[MP_PATH_CAPACITY];
    return GetModuleFileNameA(library, path, sizeof path) > 0 ? path : NULL;
}

/* It asks for no access, so it takes nothing from a pipe, and no other user is in its way. */
static HANDLE open_to_ask(const char *path)
{
    return CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                       OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

static enum mp_os_file_kind identify(const char *path, BY_HANDLE_FILE_INFORMATION *identity)
{
    HANDLE file = open_to_ask(path);
    if (file == INVALID_HANDLE_VALUE) {
        errno = mp_last_errno();
        return errno == ENOENT ? MP_OS_FILE_ABSENT : MP_OS_FILE_UNKNOWN;
    }
    bool is_on_disk =
        GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, identity);
    CloseHandle(file);
    if (!is_on_disk)
        return MP_OS_FILE_SPECIAL;
    return identity->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? MP_OS_FILE_FOLDER
                                                                 : MP_OS_FILE_PLAIN;
}

enum mp_os_file_kind mp_os_file_kind(const char *path)
{
    BY_HANDLE_FILE_INFORMATION identity;
    return identify(path, &identity);
}

static bool can_open(const char *path, DWORD disposition, DWORD flags)
{
    HANDLE file = CreateFileA(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                              disposition, flags, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        errno = mp_last_errno();
        return false;
    }
    CloseHandle(file);
    return true;
}

bool mp_os_may_write(const char *path)
{
    return can_open(path, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL);
}

bool mp_os_can_create_in(const char *folder)
{
    char trial[MP_PATH_CAPACITY + 64];
    snprintf(trial, sizeof trial, "%s/.millpond-%lu-%llx", folder, GetCurrentProcessId(),
             (unsigned long long)mp_os_nanoseconds());
    return can_open(trial, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE);
}

bool mp_os_absolute_path(const char *folder, char absolute[MP_PATH_CAPACITY])
{
    DWORD length = GetFullPathNameA(folder, MP_PATH_CAPACITY, absolute, NULL);
    if (length == 0 || length >= MP_PATH_CAPACITY) {
        errno = length == 0 ? mp_last_errno() : ENAMETOOLONG;
        return false;
    }
    return true;
}

bool mp_os_is_same_file(const char *first, const char *second)
{
    BY_HANDLE_FILE_INFORMATION files[2];
    return identify(first, &files[0]) == MP_OS_FILE_PLAIN &&
           identify(second, &files[1]) == MP_OS_FILE_PLAIN &&
           files[0].dwVolumeSerialNumber == files[1].dwVolumeSerialNumber &&
           files[0].nFileIndexHigh == files[1].nFileIndexHigh &&
           files[0].nFileIndexLow == files[1].nFileIndexLow;
}
