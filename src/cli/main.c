#include "cli/commands.h"
#include "cli/options.h"
#include "millpond.h"
#include "os/command.h"
#include "trace/escape.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name;
    const char *summary;
    enum mp_exit (*run)(char **arguments);
} commands[] = {
    {"run", "Speed up a CUDA program without rebuilding it", mp_run_command},
    {"explain", "Run a program and say where its memory and time went", mp_explain_command},
    {"report", "Say the same from recordings, also as a page, JSON or a trace", mp_report_command},
    {"diff", "Say what changed between two recordings", mp_diff_command},
    {"replay", "Run an allocation trace on the pool, beside CUDA's allocators", mp_replay_command},
    {"cost", "Say what allocations would really take from the device", mp_cost_command},
    {"doctor", "Measure this machine and say which memory to use", mp_doctor_command},
};

#define COMMAND_COUNT (sizeof commands / sizeof *commands)

static void print_help(FILE *file)
{
    fputs("Usage: millpond COMMAND [ARGUMENT...]\n"
          "       millpond --help | --version\n"
          "\n"
          "Commands:\n",
          file);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(file, "  %-10s%s\n", commands[i].name, commands[i].summary);
    fputs("\n"
          "Examples:\n"
          "  millpond run -- ./program input.dat       Cache a program's allocations\n"
          "  millpond explain -- ./program input.dat   Where did memory and time go?\n"
          "  millpond replay trace.csv                 Compare time and memory\n"
          "  millpond replay --limit 8GiB trace.csv    Would this fit in 8 GiB?\n"
          "  millpond cost 4000 18000 1.5MiB           What would these really take?\n"
          "  millpond doctor                           Which host memory is fast here?\n"
          "  millpond replay --help                    Show a command's options\n",
          file);
}

static enum mp_exit dispatch(char **arguments)
{
    const char *name = arguments[0];
    if (mp_option_is_help(name) || strcmp(name, "help") == 0) {
        print_help(stdout);
        return MP_EXIT_OK;
    }
    if (strcmp(name, "--version") == 0) {
        printf("millpond %d.%d.%d\n", MILLPOND_VERSION_MAJOR, MILLPOND_VERSION_MINOR,
               MILLPOND_VERSION_PATCH);
        return MP_EXIT_OK;
    }
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(arguments);
    }
    fprintf(stderr, "millpond: unknown command %s; see `millpond --help`\n", mp_quote(name).text);
    return MP_EXIT_BAD_INPUT;
}

int main(int argument_count, char **arguments)
{
    mp_os_prepare_streams();
    if (argument_count < 2) {
        print_help(stderr);
        return MP_EXIT_BAD_INPUT;
    }
    enum mp_exit status = dispatch(arguments + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "millpond: cannot write the output: %s\n", strerror(errno));
        return MP_EXIT_FAILED;
    }
    return (int)status;
}
