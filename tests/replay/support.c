#include "support.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

bool expects_gpu;

bool choose_driver(int argument_count, char **arguments)
{
    const char *driver = argument_count == 2 ? arguments[1] : "";
    expects_gpu = strcmp(driver, "gpu") == 0;
    unsetenv("MILLPOND_LIMIT");
    unsetenv("MILLPOND_SHAREABLE");
    if (expects_gpu || strcmp(driver, "emulator") == 0)
        return true;
    fprintf(stderr, "usage: %s emulator|gpu\n", arguments[0]);
    return false;
}

bool try_reading(const char *bytes, size_t length, struct mp_trace *trace,
                 struct mp_problem *problem)
{
    FILE *file = tmpfile();
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    rewind(file);
    bool is_read = mp_trace_read(file, 1, trace, problem);
    fclose(file);
    return is_read;
}

struct mp_trace read_trace(const char *text)
{
    struct mp_trace trace;
    struct mp_problem problem;
    if (!try_reading(text, strlen(text), &trace, &problem))
        fail_msg("line %u: %s, in:\n%.500s", problem.line, problem.cause, text);
    return trace;
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected '%s' in:\n%s", part, text);
}

void assert_lacks(const char *text, const char *part)
{
    if (strstr(text, part))
        fail_msg("did not expect '%s' in:\n%s", part, text);
}

static int pipe_holding(const char *text)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    close(ends[1]);
    return ends[0];
}

static void become_command(const struct run *run, int input, FILE *output, FILE *errors)
{
    const char *arguments[COUNT(run->arguments) + 2] = {COMMAND_PATH};
    memcpy(arguments + 1, run->arguments, sizeof run->arguments);
    for (size_t i = 0; i < COUNT(run->variables) && run->variables[i]; i++)
        putenv((char *)run->variables[i]);
    dup2(input, STDIN_FILENO);
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(errors), STDERR_FILENO);
    execv(COMMAND_PATH, (char **)arguments);
    _exit(127);
}

static void collect(FILE *file, char *text, size_t capacity)
{
    rewind(file);
    text[fread(text, 1, capacity - 1, file)] = '\0';
    fclose(file);
}

void run_command(struct run *run, int status)
{
    int input = pipe_holding(run->input ? run->input : "");
    FILE *output = tmpfile();
    FILE *errors = tmpfile();
    assert_true(output && errors);
    pid_t child = fork();
    if (child == 0)
        become_command(run, input, output, errors);
    close(input);
    int ending = 0;
    assert_true(child > 0 && waitpid(child, &ending, 0) == child);
    collect(output, run->output, sizeof run->output);
    collect(errors, run->errors, sizeof run->errors);
    if (!WIFEXITED(ending) || WEXITSTATUS(ending) != status)
        fail_msg("expected exit status %d, got wait status %#x:\n%s%s", status, ending, run->errors,
                 run->output);
}

void assert_expected_driver(const struct run *run)
{
    assert_contains(run->output, expects_gpu ? "\"emulated\": false" : "\"emulated\": true");
}

uint64_t json_integer(const struct run *run, const char *key)
{
    char prefix[64];
    int length = snprintf(prefix, sizeof prefix, "\"%s\": ", key);
    assert_contains(run->output, prefix);
    const char *digits = strstr(run->output, prefix) + length;
    char *end = NULL;
    uint64_t number = strtoull(digits, &end, 10);
    assert_true(end > digits && (*end == ',' || *end == '\n'));
    return number;
}
