#include "support.h"

#include "support/command.h"

#include <stdlib.h>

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

static void collect(FILE *file, char *text, size_t capacity)
{
    rewind(file);
    text[fread(text, 1, capacity - 1, file)] = '\0';
    fclose(file);
}

void run_command(struct run *run, int status)
{
    const char *arguments[COUNT(run->arguments) + 1] = {0};
    memcpy(arguments, run->arguments, sizeof run->arguments);
    struct command command = {
        arguments, {run->variables[0], run->variables[1]}, run->input, tmpfile(), tmpfile()};
    assert_true(command.output && command.errors);
    int ending = command_run(&command);
    collect(command.output, run->output, sizeof run->output);
    collect(command.errors, run->errors, sizeof run->errors);
    if (ending != status)
        fail_msg("expected exit status %d, got %d:\n%s%s", status, ending, run->errors,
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
