#include "support/command.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_FOUND 127

static _Noreturn void become(const struct command *command, int input)
{
    size_t count = 0;
    while (command->arguments[count])
        count++;
    const char **words = calloc(count + 2, sizeof *words);
    if (!words)
        _exit(NOT_FOUND);
    words[0] = COMMAND_PATH;
    memcpy(words + 1, command->arguments, count * sizeof *words);
    for (size_t i = 0; i < sizeof command->variables / sizeof *command->variables; i++) {
        if (command->variables[i])
            putenv((char *)command->variables[i]);
    }
    dup2(input, STDIN_FILENO);
    dup2(fileno(command->output), STDOUT_FILENO);
    dup2(fileno(command->errors), STDERR_FILENO);
    execv(COMMAND_PATH, (char **)words);
    _exit(NOT_FOUND);
}

int command_run(const struct command *command)
{
    const char *input = command->input ? command->input : "";
    int ends[2];
    if (pipe(ends) != 0)
        return -1;
    ssize_t written = write(ends[1], input, strlen(input));
    close(ends[1]);
    pid_t child = written == (ssize_t)strlen(input) ? fork() : -1;
    if (child == 0)
        become(command, ends[0]);
    close(ends[0]);
    int ending = 0;
    if (child < 0 || waitpid(child, &ending, 0) != child || !WIFEXITED(ending))
        return -1;
    return WEXITSTATUS(ending);
}
