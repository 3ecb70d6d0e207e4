#include "os/windows_text.h"

#include <errno.h>
#include <string.h>

bool mp_widen(const char *text, struct mp_wide *wide)
{
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide->text,
                               MP_WIDE_CAPACITY) > 0;
}

void mp_narrow(const wchar_t *wide, char *text, size_t capacity)
{
    size_t length = 0;
    for (int units = 0; *wide; wide += units) {
        char character[8];
        units = IS_SURROGATE_PAIR(wide[0], wide[1]) ? 2 : 1;
        size_t bytes = (size_t)WideCharToMultiByte(CP_UTF8, 0, wide, units, character,
                                                   sizeof character, NULL, NULL);
        if (length + bytes >= capacity)
            break;
        memcpy(text + length, character, bytes);
        length += bytes;
    }
    text[length] = '\0';
}

void mp_narrow_path(const wchar_t *wide, char *path, size_t capacity)
{
    mp_narrow(wide, path, capacity);
    for (char *separator = path; (separator = strchr(separator, '\\')) != NULL;)
        *separator = '/';
}

int mp_last_errno(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_NETPATH:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_WRITE_PROTECT:
        return EACCES;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    default:
        return EIO;
    }
}
