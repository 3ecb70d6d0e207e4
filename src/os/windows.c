#include "os/os.h"

#include "os/compiler.h"
#include "os/windows_text.h"

#include <malloc.h>
#include <process.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NANOSECONDS_PER_SECOND 1000000000U
#define NANOSECONDS_PER_MILLISECOND 1000000U
#define NANOSECONDS_PER_TIMER_TICK 100U

/* From the system's ABI. Older headers lack it. */
#define HIGH_RESOLUTION_TIMER 2

uint64_t mp_os_nanoseconds(void)
{
    LARGE_INTEGER frequency;
    LARGE_INTEGER now;
    QueryPerformanceFrequency(&frequency);
    QueryPerformanceCounter(&now);
    uint64_t ticks = (uint64_t)now.QuadPart;
    uint64_t per_second = (uint64_t)frequency.QuadPart;
    return ticks / per_second * NANOSECONDS_PER_SECOND +
           ticks % per_second * NANOSECONDS_PER_SECOND / per_second;
}

void mp_os_yield(void)
{
    SwitchToThread();
}

/* Sleep() rounds up to the scheduler's tick, which is 15.6 ms by default. */
void mp_os_sleep(uint64_t nanoseconds)
{
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    LARGE_INTEGER from_now = {.QuadPart =
                                  -1 - (LONGLONG)(nanoseconds / NANOSECONDS_PER_TIMER_TICK)};
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep((DWORD)(nanoseconds / NANOSECONDS_PER_MILLISECOND + 1));
    if (timer)
        CloseHandle(timer);
}

struct start {
    const char *name;
    void (*run)(void *);
    void *argument;
};

static void name_this_thread(const char *name)
{
    typedef HRESULT(WINAPI * describer)(HANDLE, const wchar_t *);
    describer describe =
        (describer)mp_os_library_find(GetModuleHandleW(L"kernel32.dll"), "SetThreadDescription");
    struct mp_wide wide;
    if (describe && mp_widen(name, &wide))
        describe(GetCurrentThread(), wide.text);
}

static unsigned __stdcall run_thread(void *argument)
{
    struct start start = *(struct start *)argument;
    free(argument);
    name_this_thread(start.name);
    start.run(start.argument);
    return 0;
}

bool mp_os_start_thread(const char *name, void (*run)(void *), void *argument)
{
    struct start *start = malloc(sizeof *start);
    if (!start)
        return false;
    *start = (struct start){name, run, argument};
    uintptr_t thread = _beginthreadex(NULL, 0, run_thread, start, 0, NULL);
    if (thread)
        CloseHandle((HANDLE)thread);
    else
        free(start);
    return thread != 0;
}

/* Nothing forks here. */
bool mp_os_on_fork(void (*handler)(void))
{
    (void)handler;
    return true;
}

static _Atomic(mp_function) exit_handler;

void mp_os_after_exit(void (*handler)(void))
{
    atomic_store(&exit_handler, handler);
}

static void run_exit_handler(void)
{
    mp_function handler = atomic_load(&exit_handler);
    if (handler)
        handler();
}

/* The module is pinned because the driver and our threads keep pointers to its functions. */
static void on_load(void)
{
    HMODULE module = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       (const wchar_t *)(const void *)&exit_handler, &module);
    atexit(run_exit_handler);
}

/* The C runtime calls this section before any constructor, so our exit handler is the last. */
#if defined(_MSC_VER)
#pragma section(".CRT$XCB", read)
#pragma comment(linker, "/include:mp_os_on_load")
__declspec(allocate(".CRT$XCB")) const mp_function mp_os_on_load = on_load;
#else
__attribute__((section(".CRT$XCB"), used)) mp_function mp_os_on_load = on_load;
#endif

bool mp_os_has_killed_threads(void)
{
    typedef BOOLEAN(NTAPI * query)(void);
    query is_shutting_down =
        (query)mp_os_library_find(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress");
    return is_shutting_down && is_shutting_down();
}

/* Callers keep what they are given, so each distinct value is stored for good. */
static const char *keep(const char *text)
{
    struct kept {
        struct kept *older;
        char text[];
    };
    static SRWLOCK lock = SRWLOCK_INIT;
    static struct kept *newest;
    AcquireSRWLockExclusive(&lock);
    struct kept *kept = newest;
    while (kept && strcmp(kept->text, text) != 0)
        kept = kept->older;
    size_t bytes = strlen(text) + 1;
    if (!kept && (kept = malloc(sizeof *kept + bytes)) != NULL) {
        kept->older = newest;
        memcpy(kept->text, text, bytes);
        newest = kept;
    }
    ReleaseSRWLockExclusive(&lock);
    return kept ? kept->text : NULL;
}

static const char *read_variable(const wchar_t *name, DWORD units)
{
    /* A unit of UTF-16 is at most three bytes of UTF-8. */
    size_t bytes = 3 * (size_t)units;
    wchar_t *wide = calloc(units, sizeof *wide);
    char *text = malloc(bytes);
    const char *value = NULL;
    if (wide && text && GetEnvironmentVariableW(name, wide, units) < units) {
        mp_narrow(wide, text, bytes);
        value = keep(text);
    }
    free(text);
    free(wide);
    return value;
}

/* getenv() reads its own C runtime's copy, and the program may have another runtime. */
const char *mp_os_variable(const char *name)
{
    struct mp_wide wide;
    DWORD units = mp_widen(name, &wide) ? GetEnvironmentVariableW(wide.text, NULL, 0) : 0;
    return units > 0 ? read_variable(wide.text, units) : NULL;
}

const char *mp_os_file_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && !strchr("/\\:", name[-1]))
        name--;
    return name;
}

static const char *explain_failure(const char *path, DWORD error)
{
    static _Thread_local char reason[512];
    wchar_t wide[200] = L"";
    char words[200];
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, error, 0, wide,
                   sizeof wide / sizeof *wide, NULL);
    mp_narrow(wide, words, sizeof words);
    snprintf(reason, sizeof reason, "%.260s: %.*s (error %lu)", path, (int)strcspn(words, ".\r\n"),
             words, error);
    return reason;
}

/* The default search takes in the current folder and PATH, where anyone could plant a library. */
static HMODULE load(const char *path)
{
    struct mp_wide name;
    struct mp_wide full;
    if (!mp_widen(path, &name))
        return NULL;
    if (mp_os_file_name(path) == path)
        return LoadLibraryExW(name.text, NULL,
                              LOAD_LIBRARY_SEARCH_APPLICATION_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32);
    DWORD length = GetFullPathNameW(name.text, MP_WIDE_CAPACITY, full.text, NULL);
    if (length == 0 || length >= MP_WIDE_CAPACITY)
        return NULL;
    return LoadLibraryExW(full.text, NULL,
                          LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32);
}

void *mp_os_library_open(const char *path, const char **reason)
{
    /* Or a damaged file would open a dialogue box. */
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
    HMODULE library = load(path);
    if (!library)
        *reason = explain_failure(path, GetLastError());
    SetThreadErrorMode(mode, NULL);
    return library;
}

mp_function mp_os_library_find(void *library, const char *symbol)
{
    return (mp_function)GetProcAddress(library, symbol);
}

void *mp_os_aligned_new(size_t bytes)
{
    void *memory = _aligned_malloc(bytes, MP_CACHE_LINE);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void mp_os_aligned_delete(void *memory)
{
    _aligned_free(memory);
}
