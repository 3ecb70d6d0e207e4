/* Source lines come from addr2line, if it is installed, since the C library cannot read DWARF. */
#include "os/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINE_CAPACITY 512

/* It gets no environment, and so no preloaded library. Returns its process, or 0. */
static pid_t start_addr2line(char *path, uint64_t offset, int output)
{
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, offset);
    char *arguments[] = {"addr2line", "-Cfe", path, address, NULL};
    char *environment[] = {NULL};
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return 0;
    pid_t child = 0;
    bool has_started =
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawnp(&child, *arguments, &actions, NULL, arguments, environment) == 0;
    posix_spawn_file_actions_destroy(&actions);
    return has_started ? child : 0;
}

/* Leaves as much of the next line as fits, or "" if addr2line marks it as unknown. */
static void read_answer(FILE *file, char text[LINE_CAPACITY])
{
    size_t length = 0;
    for (int next = getc(file); next != EOF && next != '\n'; next = getc(file)) {
        if (length + 1 < LINE_CAPACITY)
            text[length++] = (char)next;
    }
    text[length] = '\0';
    if (strchr(text, '?'))
        *text = '\0';
}

static void look_up(char *path, uint64_t offset, char *function, char *line)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    pid_t child = start_addr2line(path, offset, ends[1]);
    close(ends[1]);
    FILE *answers = fdopen(ends[0], "r");
    if (answers) {
        read_answer(answers, function);
        read_answer(answers, line);
        fclose(answers);
    } else {
        close(ends[0]);
    }
    if (child)
        waitpid(child, NULL, 0);
}

void mp_os_name_call(const void *address, char *text, size_t capacity)
{
    uint64_t call = (uintptr_t)address - 1;
    struct mp_os_module module;
    if (!mp_os_module_at(call, &module)) {
        snprintf(text, capacity, "0x%" PRIx64, call);
        return;
    }
    char function[LINE_CAPACITY] = "";
    char line[LINE_CAPACITY] = "";
    look_up(module.path, call - module.bias, function, line);
    const char *space = *function ? " " : "";
    char *remark = strstr(line, " (discriminator");
    if (remark)
        *remark = '\0';
    if (*line)
        snprintf(text, capacity, "%s%s%s", function, space, line);
    else
        snprintf(text, capacity, "%s%s%s+0x%" PRIx64, function, space, module.path,
                 call - module.bias);
}
