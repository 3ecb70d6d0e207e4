/* The library on Windows, and above all as a DLL. */
#include "os/process.h"
#include "record/support.h"

#include <windows.h>

static struct {
    HMODULE module;
    __typeof__(&millpond_malloc) allocate;
    __typeof__(&millpond_free) release;
    __typeof__(&millpond_last_error) last_error;
} dll;

#define FIND(field, symbol)                                                                        \
    dll.field = (__typeof__(dll.field))mp_os_library_find(dll.module, #symbol)

static void load_dll(void)
{
    const char *reason = NULL;
    dll.module = mp_os_library_open("millpond.dll", &reason);
    expect(dll.module, "%s", reason);
    FIND(allocate, millpond_malloc);
    FIND(release, millpond_free);
    FIND(last_error, millpond_last_error);
}

static void allocate_from_dll(const void *unused)
{
    (void)unused;
    load_dll();
    /* As a program with another C runtime would. */
    SetEnvironmentVariableW(L"MILLPOND_RECORD", L".\\\u00e9\u6c60.mpr");
    void *ptr = NULL;
    expect(dll.allocate(&ptr, MP_MIB, NULL) == MILLPOND_OK, "%s", dll.last_error());
}

TEST_ALONE(the_dll_records_under_any_name_with_the_programs_frames)
{
    enter_new_folder();
    child_expect_success(child_start(allocate_from_dll, NULL));
    load("\u00e9\u6c60.mpr");
    expect_equal(recording.ending, MP_ENDED_AT_EXIT);
    expect_equal(recording.blocks.count, 1);
    struct mp_stack stack = recording.stacks.items[recording.blocks.items[0].stack];
    uint64_t module = recording.frames.items[stack.first] >> MP_FRAME_ADDRESS_BITS;
    const char *path = recording.modules.items[module].path;
    expect(strstr(path, "/millpond_windows_tests.exe"), "the first frame is in %s", path);
}

TEST_ALONE(the_dll_is_never_unloaded)
{
    load_dll();
    FreeLibrary(dll.module);
    expect(GetModuleHandleW(L"millpond.dll"), "the DLL is gone");
}

TEST_ALONE(an_unload_is_counted)
{
    uint64_t before = mp_os_unload_count();
    expect(FreeLibrary(LoadLibraryW(L"winmm.dll")), "cannot load and unload a library");
    expect(mp_os_unload_count() > before, "it was missed");
}

static DWORD ending_thread;
static bool was_error_forgotten;

/* MSVC runs a program's thread-local destructors from such a callback, after every DLL's. */
static void NTAPI at_thread_end(void *module, DWORD reason, void *reserved)
{
    (void)module, (void)reserved;
    if (reason == DLL_THREAD_DETACH && GetCurrentThreadId() == ending_thread)
        was_error_forgotten = !*dll.last_error();
}

__attribute__((section(".CRT$XLY"), used)) static PIMAGE_TLS_CALLBACK callback = at_thread_end;

static void fail_once(void *unused)
{
    (void)unused;
    ending_thread = GetCurrentThreadId();
    expect(dll.allocate(NULL, 1, NULL) != MILLPOND_OK && *dll.last_error(), "it did not fail");
}

TEST_ALONE(a_call_at_the_end_of_a_thread_reads_no_freed_variables)
{
    load_dll();
    thread_run(NULL, fail_once, NULL);
    expect(was_error_forgotten, "the DLL read the thread's freed variables");
}

static bool has_handler_run;

static void note_handler(void)
{
    has_handler_run = true;
}

static void leave_by_order(void)
{
    _exit(has_handler_run ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void exit_with_handlers(const void *unused)
{
    (void)unused;
    expect(atexit(note_handler) == 0, "cannot add a handler");
    mp_os_after_exit(leave_by_order);
    exit(EXIT_FAILURE);
}

TEST_ALONE(the_exit_handler_runs_after_the_programs)
{
    child_expect_success(child_start(exit_with_handlers, NULL));
}

__attribute__((noinline)) static void name_caller(char *text, size_t capacity)
{
    mp_os_name_call(MP_CALLER(), text, capacity);
}

/* Which it is depends on whether DbgHelp can read this compiler's symbols. */
TEST_ALONE(a_call_is_named_by_line_or_by_module)
{
    char text[1024];
    name_caller(text, sizeof text);
    expect(strstr(text, "library.c:") || strstr(text, "/millpond_windows_tests.exe+0x"), "%s",
           text);
}
