/*
 * Lets ARM64 programs start each other under qemu-user, which otherwise needs a handler registered
 * in the kernel. scripts/test-arm64.sh links this into every program, and defines QEMU.
 */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The tests of `millpond cost` pass a thousand sizes. */
#define MOST_WORDS 4096
#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

struct launch {
    const char *path;
    char *const *arguments;
    char *const *environment;
};

/* What a launch through qemu points to. */
struct words {
    char program[PATH_MAX];
    char *arguments[MOST_WORDS];
    char *environment[MOST_WORDS];
};

static bool is_arm64_program(const char *path)
{
    int file = access(path, X_OK) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    Elf64_Ehdr header;
    bool is_whole = read(file, &header, sizeof header) == sizeof header;
    close(file);
    return is_whole && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           header.e_machine == EM_AARCH64;
}

static void append(char **list, const char *word)
{
    size_t count = 0;
    while (list[count])
        count++;
    if (count + 1 == MOST_WORDS)
        abort();
    list[count] = (char *)word;
}

/* The loader's variables are for the program, so qemu gets them as options. `words` is zeroed. */
static struct launch through_qemu(struct launch launch, struct words *words)
{
    if (!realpath(launch.path, words->program) || !is_arm64_program(words->program))
        return launch;
    append(words->arguments, QEMU);
    for (char *const *variable = launch.environment; *variable; variable++) {
        bool is_loaders = strncmp(*variable, "LD_", 3) == 0;
        if (is_loaders)
            append(words->arguments, "-E");
        append(is_loaders ? words->arguments : words->environment, *variable);
    }
    append(words->arguments, "-0");
    append(words->arguments, launch.arguments[0]);
    append(words->arguments, words->program);
    for (char *const *argument = launch.arguments + 1; *argument; argument++)
        append(words->arguments, *argument);
    return (struct launch){QEMU, words->arguments, words->environment};
}

int execv(const char *path, char *const arguments[])
{
    struct launch launch = {path, arguments, environ};
    struct words words = {0};
    launch = through_qemu(launch, &words);
    return execve(launch.path, launch.arguments, launch.environment);
}

/* Only the machine's own programs are on the PATH. */
int execvp(const char *name, char *const arguments[])
{
    if (strchr(name, '/') && is_arm64_program(name))
        return execv(name, arguments);
    return NEXT(execvp)(name, arguments);
}

int execl(const char *path, const char *first, ...)
{
    char *arguments[MOST_WORDS] = {0};
    va_list rest;
    va_start(rest, first);
    for (const char *argument = first; argument; argument = va_arg(rest, const char *))
        append(arguments, argument);
    va_end(rest);
    return execv(path, arguments);
}

int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[],
                char *const environment[])
{
    struct launch launch = {path, arguments, environment};
    struct words words = {0};
    launch = through_qemu(launch, &words);
    return NEXT(posix_spawn)(child, launch.path, actions, attributes, launch.arguments,
                             launch.environment);
}
