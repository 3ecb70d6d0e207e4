#include "support/command.h"

#include "support/windows_start.h"

#include <io.h>
#include <string.h>
#include <windows.h>

#define PATH_CAPACITY 4096
#define LINE_CAPACITY 32768
#define PIPE_BYTES 65536
#define VARIABLES (sizeof((struct command *)0)->variables / sizeof(char *))

/* The C runtime takes backslashes as they are, unless a quotation mark follows them. */
static char *quote(char *to, const char *word)
{
    *to++ = '"';
    for (; *word; *to++ = *word++) {
        char after_backslashes = word[strspn(word, "\\")];
        if (after_backslashes == '"' || after_backslashes == '\0')
            *to++ = '\\';
    }
    *to++ = '"';
    *to++ = ' ';
    return to;
}

static BOOL make_line(char line[LINE_CAPACITY], const char *const *arguments)
{
    char *end = quote(line, "millpond");
    for (; *arguments; arguments++) {
        if (2 * strlen(*arguments) + 4 > (size_t)(line + LINE_CAPACITY - end))
            return FALSE;
        end = quote(end, *arguments);
    }
    *end = '\0';
    return TRUE;
}

static HANDLE inheritable(HANDLE handle)
{
    SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return handle;
}

static int run_program(const char *program, const struct command *command)
{
    static char line[LINE_CAPACITY];
    const char *input = command->input ? command->input : "";
    HANDLE ends[2];
    if (!make_line(line, command->arguments) || !CreatePipe(&ends[0], &ends[1], NULL, PIPE_BYTES))
        return -1;
    DWORD written = 0;
    if (*input)
        WriteFile(ends[1], input, (DWORD)strlen(input), &written, NULL);
    CloseHandle(ends[1]);
    STARTUPINFOA start = {
        .cb = sizeof start,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdInput = inheritable(ends[0]),
        .hStdOutput = inheritable((HANDLE)_get_osfhandle(fileno(command->output))),
        .hStdError = inheritable((HANDLE)_get_osfhandle(fileno(command->errors)))};
    PROCESS_INFORMATION child;
    DWORD status = (DWORD)-1;
    if (start_program(program, line, &start, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &status);
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    }
    CloseHandle(ends[0]);
    return (int)status;
}

/* The command looks for a driver beside itself, so a copy of it goes where the driver is. */
static int run_beside_driver(const struct command *command)
{
    char folder[PATH_CAPACITY];
    if (GetEnvironmentVariableA("LD_LIBRARY_PATH", folder, sizeof folder) == 0)
        return run_program(COMMAND_PATH, command);
    char copy[PATH_CAPACITY + 32];
    snprintf(copy, sizeof copy, "%s/millpond-%lu.exe", folder, GetCurrentProcessId());
    int status = CopyFileA(COMMAND_PATH, copy, FALSE) ? run_program(copy, command) : -1;
    DeleteFileA(copy);
    return status;
}

struct variable {
    char name[64];
    char earlier[PATH_CAPACITY];
};

static void set(const char *name, const char *value)
{
    if (*name)
        SetEnvironmentVariableA(name, *value ? value : NULL);
}

int command_run(const struct command *command)
{
    struct variable changed[VARIABLES] = {0};
    for (size_t i = 0; i < VARIABLES && command->variables[i]; i++) {
        const char *equals = strchr(command->variables[i], '=');
        snprintf(changed[i].name, sizeof changed[i].name, "%.*s",
                 (int)(equals - command->variables[i]), command->variables[i]);
        GetEnvironmentVariableA(changed[i].name, changed[i].earlier, sizeof changed[i].earlier);
        set(changed[i].name, equals + 1);
    }
    int status = run_beside_driver(command);
    for (size_t i = 0; i < VARIABLES; i++)
        set(changed[i].name, changed[i].earlier);
    return status;
}
