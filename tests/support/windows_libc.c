#include "support/windows_libc.h"

#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

#define PLACEHOLDER "XXXXXX"
#define TRIES 100

/*
 * Gives LD_LIBRARY_PATH its meaning for the driver, since a library that is loaded already answers
 * to its bare name. Files become binary, and TMPDIR is set, as the tests expect.
 */
__attribute__((constructor)) static void act_as_linux(void)
{
    char path[4096];
    const char *folder = getenv("LD_LIBRARY_PATH");
    if (folder && snprintf(path, sizeof path, "%s/nvcuda.dll", folder) > 0)
        LoadLibraryA(path);
    _fmode = _O_BINARY;
    DWORD length = GetTempPathA(sizeof path, path);
    if (length > 0 && length < sizeof path) {
        path[length - 1] = '\0';
        setenv("TMPDIR", path, 1);
    }
}

int setenv(const char *name, const char *value, int replaces)
{
    return replaces || !getenv(name) ? _putenv_s(name, value) : 0;
}

int unsetenv(const char *name)
{
    return _putenv_s(name, "");
}

static void fill_placeholder(char *end)
{
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    char digits[sizeof PLACEHOLDER];
    snprintf(digits, sizeof digits, "%06lx", (now.LowPart ^ GetCurrentProcessId() << 8) & 0xFFFFFF);
    memcpy(end - strlen(PLACEHOLDER), digits, strlen(PLACEHOLDER));
}

static int create_unique(char *path, int suffix_length, int flags)
{
    int file = -1;
    for (int i = 0; i < TRIES && file < 0; i++) {
        fill_placeholder(path + strlen(path) - suffix_length);
        file = _open(path, _O_RDWR | _O_CREAT | _O_EXCL | flags, _S_IREAD | _S_IWRITE);
    }
    return file;
}

int mkstemps(char *path, int suffix_length)
{
    return create_unique(path, suffix_length, 0);
}

char *mkdtemp(char *path)
{
    for (int i = 0; i < TRIES; i++) {
        fill_placeholder(path + strlen(path));
        if (_mkdir(path) == 0)
            return path;
    }
    return NULL;
}

FILE *windows_tmpfile(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/millpond-" PLACEHOLDER, getenv("TMPDIR"));
    int file = create_unique(path, 0, _O_TEMPORARY);
    return file < 0 ? NULL : _fdopen(file, "w+b");
}

/* POSIX fixes the generator, so a seed gives the same sizes everywhere. */
double erand48(unsigned short seed[3])
{
    const uint64_t modulus = (uint64_t)1 << 48;
    uint64_t state = (uint64_t)seed[2] << 32 | (uint64_t)seed[1] << 16 | seed[0];
    state = (state * 0x5DEECE66DU + 0xB) % modulus;
    for (int i = 0; i < 3; i++)
        seed[i] = (unsigned short)(state >> 16 * i);
    return (double)state / (double)modulus;
}

size_t windows_heap_bytes(void)
{
    size_t bytes = 0;
    for (_HEAPINFO entry = {0}; _heapwalk(&entry) == _HEAPOK;)
        bytes += entry._useflag == _USEDENTRY ? entry._size : 0;
    return bytes;
}
