#include "os/process.h"

#include "os/os.h"
#include "os/size.h"
#include "os/windows_text.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

/* The system counts ticks of 100 ns from 1601. */
#define TICKS_BEFORE_1970 UINT64_C(116444736000000000)
#define NANOSECONDS_PER_TICK 100

/* From the loader's ABI, which no header declares. */
#define REASON_UNLOADED 2
typedef void(CALLBACK *loader_listener)(ULONG reason, const void *module, void *context);
typedef LONG(NTAPI *listener_registrar)(ULONG flags, loader_listener, void *context, void **cookie);

uint32_t mp_os_process_id(void)
{
    return GetCurrentProcessId();
}

uint32_t mp_os_thread_id(void)
{
    return GetCurrentThreadId();
}

uint64_t mp_os_calendar_time(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    uint64_t ticks = (uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime;
    return (ticks - TICKS_BEFORE_1970) * NANOSECONDS_PER_TICK;
}

void mp_os_host_name(char *text, size_t capacity)
{
    wchar_t name[256];
    DWORD units = sizeof name / sizeof *name;
    mp_narrow(GetComputerNameExW(ComputerNameDnsHostname, name, &units) ? name : L"", text,
              capacity);
}

/* No documented call tells another process's command. */
void mp_os_command_of(uint32_t pid, char *text, size_t capacity)
{
    mp_narrow(pid == GetCurrentProcessId() ? GetCommandLineW() : L"", text, capacity);
}

size_t mp_os_backtrace(void **addresses, size_t capacity)
{
    return RtlCaptureStackBackTrace(0, (DWORD)capacity, addresses, NULL);
}

/* A module's handle is the address of its image. */
static void *image_at(uint64_t address)
{
    void *image = NULL;
    return address ? RtlPcToFileHeader((void *)(uintptr_t)address, &image) : GetModuleHandleW(NULL);
}

/* The build id is the key by which symbol servers know an image. */
bool mp_os_module_at(uint64_t address, struct mp_os_module *module)
{
    void *image = image_at(address);
    struct mp_wide path;
    if (!image || GetModuleFileNameW(image, path.text, MP_WIDE_CAPACITY) == 0)
        return false;
    module->bias = (uintptr_t)image;
    mp_narrow_path(path.text, module->path, sizeof module->path);
    const IMAGE_DOS_HEADER *stub = image;
    const IMAGE_NT_HEADERS *headers = (const void *)((const char *)image + stub->e_lfanew);
    snprintf(module->build_id, sizeof module->build_id, "%08lx%08lx",
             headers->FileHeader.TimeDateStamp, headers->OptionalHeader.SizeOfImage);
    return true;
}

static _Atomic uint64_t unloads;

static void CALLBACK count_unload(ULONG reason, const void *module, void *context)
{
    (void)module, (void)context;
    if (reason == REASON_UNLOADED)
        atomic_fetch_add(&unloads, 1);
}

/* It counts from its first call, before which no address can have been remembered. */
uint64_t mp_os_unload_count(void)
{
    static atomic_bool is_listening;
    if (!atomic_load(&is_listening) && !atomic_exchange(&is_listening, true)) {
        listener_registrar add_listener = (listener_registrar)mp_os_library_find(
            GetModuleHandleW(L"ntdll.dll"), "LdrRegisterDllNotification");
        void *cookie = NULL;
        if (add_listener)
            add_listener(0, count_unload, NULL, &cookie);
    }
    return atomic_load(&unloads);
}

uint64_t mp_os_module_mark(uint64_t address, uint64_t *bias)
{
    *bias = (uintptr_t)image_at(address);
    return *bias ? *bias ^ atomic_load(&unloads) << 48 : 0;
}

/* Only the low 32 bits of a handle count. */
static HANDLE handle_of(const struct mp_os_log *log)
{
    return LongToHandle(log->descriptor);
}

static int read_start(HANDLE file, void *start, size_t *bytes)
{
    DWORD length = 0;
    if (GetFileType(file) != FILE_TYPE_DISK)
        return EINVAL;
    if (*bytes > 0 && !ReadFile(file, start, (DWORD)*bytes, &length, NULL))
        return mp_last_errno();
    *bytes = length;
    return 0;
}

int mp_os_log_open(struct mp_os_log *log, const char *path, void *start, size_t *bytes)
{
    struct mp_wide wide;
    if (!mp_widen(path, &wide))
        return mp_last_errno();
    HANDLE file =
        CreateFileW(wide.text, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                    NULL, OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_SHARING_VIOLATION ? EEXIST : mp_last_errno();
    *log = (struct mp_os_log){HandleToLong(file), UINT64_MAX};
    int error = read_start(file, start, bytes);
    if (error)
        mp_os_log_close(log);
    return error;
}

int mp_os_log_clear(struct mp_os_log *log)
{
    LARGE_INTEGER start = {.QuadPart = 0};
    bool is_clear =
        SetFilePointerEx(handle_of(log), start, NULL, FILE_BEGIN) && SetEndOfFile(handle_of(log));
    return is_clear ? 0 : mp_last_errno();
}

bool mp_os_log_append(struct mp_os_log *log, const void *data, size_t bytes)
{
    DWORD written = 0;
    for (size_t done = 0; done < bytes; done += written) {
        DWORD piece = (DWORD)mp_min(bytes - done, MP_GIB);
        if (!WriteFile(handle_of(log), (const char *)data + done, piece, &written, NULL)) {
            errno = mp_last_errno();
            return false;
        }
    }
    return true;
}

void mp_os_log_close(struct mp_os_log *log)
{
    CloseHandle(handle_of(log));
    log->descriptor = -1;
}
