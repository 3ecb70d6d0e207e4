#include "cli/options.h"

#include "trace/escape.h"

#include <string.h>

const char *mp_option_value(char ***next, const char *name)
{
    const char *argument = **next;
    size_t length = strlen(name);
    if (strncmp(argument, name, length) != 0)
        return NULL;
    if (argument[length] != '\0')
        return argument[length] == '=' ? argument + length + 1 : NULL;
    return (*next)[1] ? *++*next : "";
}

bool mp_option_is_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

bool mp_option_precedes_program(const char *argument)
{
    return argument && *argument == '-' && strcmp(argument, "--") != 0;
}

bool mp_option_program(const char *command, char **next, bool help, char ***program)
{
    *program = *next && strcmp(*next, "--") == 0 ? next + 1 : next;
    return **program || help || mp_print_misuse(command, "name a program to run", NULL);
}

bool mp_option_is_file(const char *option, const char *value, struct mp_problem *problem)
{
    return (*value && *value != '-') || mp_problem_set(problem, 0, "%s needs a file's name, not %s",
                                                       option, mp_quote(value).text);
}

bool mp_print_misuse(const char *command, const char *cause, const char *argument)
{
    struct mp_excerpt quoted = argument ? mp_quote(argument) : (struct mp_excerpt){""};
    fprintf(stderr, "millpond %s: %s%s%s; see `millpond %s --help`\n", command, cause,
            argument ? " " : "", quoted.text, command);
    return false;
}

void mp_print_failure(const char *command, const char *cause)
{
    fprintf(stderr, "millpond %s: ", command);
    mp_print_escaped(stderr, cause);
    fputc('\n', stderr);
}
