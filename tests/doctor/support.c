#include "support.h"

#include "support/command.h"

#include <stdlib.h>

void clear_variables(void)
{
    static const char *const names[] = {"MILLPOND_LIMIT",       "MILLPOND_SHAREABLE",
                                        "MILLPOND_PEER_ACCESS", "MILLPOND_HOST_LIMIT",
                                        "MILLPOND_HOST_KIND",   "MILLPOND_COPY_THREADS"};
    for (size_t i = 0; i < COUNT(names); i++)
        unsetenv(names[i]);
}

void collect(FILE *file, char *text)
{
    rewind(file);
    text[fread(text, 1, OUTPUT_BYTES - 1, file)] = '\0';
    fclose(file);
}

static void run_with(struct run *run, const char *option, int status)
{
    const char *arguments[COUNT(run->arguments) + 3] = {"doctor", option};
    memcpy(arguments + (option ? 2 : 1), run->arguments, sizeof run->arguments);
    struct command command = {
        arguments, {run->variables[0], run->variables[1]}, NULL, tmpfile(), tmpfile()};
    assert_true(command.output && command.errors);
    int ending = command_run(&command);
    collect(command.output, run->output);
    collect(command.errors, run->errors);
    if (ending != status)
        fail_msg("expected exit status %d, got %d:\n%s%s", status, ending, run->errors,
                 run->output);
}

void run_doctor(struct run *run, int status)
{
    run_with(run, NULL, status);
}

void run_doctor_json(struct run *run, int status)
{
    run_with(run, "--json", status);
    flatten_json(run->output);
}

void assert_line(const char *lines, const char *format, ...)
{
    char line[256];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    char framed[sizeof line + 2];
    snprintf(framed, sizeof framed, "\n%s\n", line);
    assert_contains(lines, framed);
}

void assert_speeds(const char *lines, const char *memory, bool are_measured)
{
    static const char *const passes[] = {"cpu_read", "cpu_write", "upload",
                                         "download", "upload_2d", "download_2d"};
    for (size_t i = 0; i < COUNT(passes); i++) {
        char key[128];
        size_t length = (size_t)snprintf(
            key, sizeof key, "\n.measured.host_memory.%s.%s_bytes_per_second=", memory, passes[i]);
        assert_contains(lines, key);
        snprintf(key + length, sizeof key - length, "null");
        (are_measured ? assert_lacks : assert_contains)(lines, key);
    }
}
