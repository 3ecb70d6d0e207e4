/* Source lines come from addr2line, if it is installed, since the C library cannot read DWARF. */
#include "os/lines.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* It gets no environment, and so no preloaded library. Returns its process, or 0. */
static pid_t start_addr2line(const char *path, uint64_t offset, int output)
{
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, offset);
    char *arguments[] = {"addr2line", "-Cfe", (char *)path, address, NULL};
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
static void read_answer(FILE *file, char text[MP_LINE_CAPACITY])
{
    size_t length = 0;
    for (int next = getc(file); next != EOF && next != '\n'; next = getc(file)) {
        if (length + 1 < MP_LINE_CAPACITY)
            text[length++] = (char)next;
    }
    text[length] = '\0';
    if (strchr(text, '?'))
        *text = '\0';
}

void mp_os_look_up(const struct mp_os_module *module, uint64_t call, struct mp_os_source *source)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    pid_t child = start_addr2line(module->path, call - module->bias, ends[1]);
    close(ends[1]);
    FILE *answers = fdopen(ends[0], "r");
    if (answers) {
        read_answer(answers, source->function);
        read_answer(answers, source->line);
        fclose(answers);
    } else {
        close(ends[0]);
    }
    if (child)
        waitpid(child, NULL, 0);
    char *remark = strstr(source->line, " (discriminator");
    if (remark)
        *remark = '\0';
}
