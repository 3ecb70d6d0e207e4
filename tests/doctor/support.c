#include "support.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void clear_variables(void)
{
    static const char *const names[] = {"MILLPOND_LIMIT",       "MILLPOND_SHAREABLE",
                                        "MILLPOND_PEER_ACCESS", "MILLPOND_HOST_LIMIT",
                                        "MILLPOND_HOST_KIND",   "MILLPOND_COPY_THREADS"};
    for (size_t i = 0; i < COUNT(names); i++)
        unsetenv(names[i]);
}

void assert_contains(const char *text, const char *part)
{
    if (strstr(text, part))
        return;
    fputs(text, stderr);
    fail_msg("expected '%s' in the text above", part);
}

void assert_lacks(const char *text, const char *part)
{
    if (!strstr(text, part))
        return;
    fputs(text, stderr);
    fail_msg("did not expect '%s' in the text above", part);
}

static void become_command(const struct run *run, const char *option, FILE *output, FILE *errors)
{
    const char *arguments[COUNT(run->arguments) + 4] = {COMMAND_PATH, "doctor", option};
    memcpy(arguments + (option ? 3 : 2), run->arguments, sizeof run->arguments);
    for (size_t i = 0; i < COUNT(run->variables) && run->variables[i]; i++)
        putenv((char *)run->variables[i]);
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(errors), STDERR_FILENO);
    execv(COMMAND_PATH, (char **)arguments);
    _exit(127);
}

void collect(FILE *file, char *text)
{
    rewind(file);
    text[fread(text, 1, OUTPUT_BYTES - 1, file)] = '\0';
    fclose(file);
}

static void run_with(struct run *run, const char *option, int status)
{
    FILE *output = tmpfile();
    FILE *errors = tmpfile();
    assert_true(output && errors);
    pid_t child = fork();
    if (child == 0)
        become_command(run, option, output, errors);
    int ending = 0;
    assert_true(child > 0 && waitpid(child, &ending, 0) == child);
    collect(output, run->output);
    collect(errors, run->errors);
    if (!WIFEXITED(ending) || WEXITSTATUS(ending) != status)
        fail_msg("expected exit status %d, got wait status %#x:\n%s%s", status, ending, run->errors,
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
