/* Functions and source lines come from the system's DbgHelp, which reads a module's PDB file. */
#include "os/lines.h"

#include "os/os.h"
#include "os/windows_text.h"

#include <dbghelp.h>
#include <stdio.h>

typedef BOOL (*begin_call)(HANDLE session, const wchar_t *search_path, BOOL loads_every_module);
typedef DWORD64 (*load_call)(HANDLE session, HANDLE file, const wchar_t *path, const wchar_t *name,
                             DWORD64 base, DWORD bytes, void *data, DWORD flags);
typedef BOOL (*function_call)(HANDLE session, DWORD64 address, DWORD64 *offset, SYMBOL_INFOW *);
typedef BOOL (*line_call)(HANDLE session, DWORD64 address, DWORD *offset, IMAGEHLP_LINEW64 *);
typedef BOOL (*end_call)(HANDLE session);
typedef DWORD (*get_options_call)(void);
typedef DWORD (*set_options_call)(DWORD options);

struct calls {
    begin_call begin;
    load_call load;
    function_call find_function;
    line_call find_line;
    end_call end;
};

static bool find_calls(struct calls *calls)
{
    const char *reason = NULL;
    void *library = mp_os_library_open("dbghelp.dll", &reason);
    if (!library)
        return false;
    get_options_call get_options = (get_options_call)mp_os_library_find(library, "SymGetOptions");
    set_options_call set_options = (set_options_call)mp_os_library_find(library, "SymSetOptions");
    if (get_options && set_options)
        set_options(get_options() | SYMOPT_LOAD_LINES);
    *calls = (struct calls){(begin_call)mp_os_library_find(library, "SymInitializeW"),
                            (load_call)mp_os_library_find(library, "SymLoadModuleExW"),
                            (function_call)mp_os_library_find(library, "SymFromAddrW"),
                            (line_call)mp_os_library_find(library, "SymGetLineFromAddrW64"),
                            (end_call)mp_os_library_find(library, "SymCleanup")};
    return calls->begin && calls->load && calls->find_function && calls->find_line && calls->end;
}

static void ask(const struct calls *calls, HANDLE session, uint64_t call,
                struct mp_os_source *source)
{
    struct {
        SYMBOL_INFOW head;
        wchar_t rest_of_name[MP_LINE_CAPACITY];
    } symbol = {.head = {.SizeOfStruct = sizeof symbol.head, .MaxNameLen = MP_LINE_CAPACITY}};
    DWORD64 into_function = 0;
    /* Without a PDB file it offers the nearest export, which is seldom the right function. */
    if (calls->find_function(session, call, &into_function, &symbol.head) &&
        !(symbol.head.Flags & SYMFLAG_EXPORT))
        mp_narrow(symbol.head.Name, source->function, sizeof source->function);
    IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
    DWORD into_line = 0;
    if (calls->find_line(session, call, &into_line, &line)) {
        char file[MP_LINE_CAPACITY - sizeof ":4294967295"];
        mp_narrow_path(line.FileName, file, sizeof file);
        snprintf(source->line, sizeof source->line, "%s:%lu", file, line.LineNumber);
    }
}

/* Any unique number names a session, and the empty search path keeps symbol servers out of it. */
void mp_os_look_up(const struct mp_os_module *module, uint64_t call, struct mp_os_source *source)
{
    static SRWLOCK lock = SRWLOCK_INIT;
    HANDLE session = &lock;
    struct calls calls;
    struct mp_wide path;
    /* A DLL's exit handlers may load no library. */
    if (mp_os_has_killed_threads() || !find_calls(&calls) || !mp_widen(module->path, &path))
        return;
    AcquireSRWLockExclusive(&lock);
    if (calls.begin(session, L"", FALSE)) {
        if (calls.load(session, NULL, path.text, NULL, module->bias, 0, NULL, 0))
            ask(&calls, session, call, source);
        calls.end(session);
    }
    ReleaseSRWLockExclusive(&lock);
}
