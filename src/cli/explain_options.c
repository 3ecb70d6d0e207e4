#include "cli/explain_options.h"

#include "cli/options.h"

#include <stdlib.h>

/* About 30 years, which keeps the end within 64 bits of nanoseconds. */
#define LONGEST_DURATION 1e18

const char mp_explain_help[] =
    "Usage: millpond explain [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
    "\n"
    "Runs an unmodified CUDA program, and its child processes, without changing how they\n"
    "allocate. When it ends, prints where the GPU's memory went and what slow kernels waited for,\n"
    "and leaves the recording.\n"
    "\n"
    "Options:\n"
    "  -o FILE          Record to FILE, not to PROGRAM.PID.mpr. Ranks and further processes put\n"
    "                   their host, and rank or pid, before the suffix\n"
    "  --duration TIME  Report after TIME, such as 30s or 5m, and leave the program "
    "running\n" MP_FORMS_HELP "  -h, --help       Print this text\n"
    "\n"
    "Exit status: the program's own, or 0 if it was left running; 125 if Millpond failed, 126 if\n"
    "the program could not be executed, 127 if it was not found.\n"
    "\n"
    "Examples:\n"
    "  millpond explain -- ./pipeline video.mp4\n"
    "  millpond explain --duration 30s --html server.html -- python serve.py\n"
    "  millpond explain -o job.mpr -- torchrun --nproc-per-node 8 train.py\n";

static bool parse_duration(const char *text, uint64_t *nanoseconds)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"", 1e9}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    char *unit = NULL;
    double number = strtod(text, &unit);
    if (unit != text + strspn(text, "0123456789."))
        return false;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        double value = number * units[i].nanoseconds;
        if (strcmp(unit, units[i].name) == 0 && value >= 1 && value <= LONGEST_DURATION) {
            *nanoseconds = (uint64_t)value;
            return true;
        }
    }
    return false;
}

static bool parse_option(char ***next, struct mp_explain_options *options)
{
    const char *value = mp_option_value(next, "--duration");
    if (value)
        return parse_duration(value, &options->duration) ||
               mp_print_misuse("explain", "--duration needs a time, such as 30s, 5m or 1.5, not",
                               value);
    value = mp_option_value(next, "-o");
    if (value)
        options->recording = value;
    else if (mp_option_is_help(**next))
        options->help = true;
    else if (!mp_forms_take_option(&options->forms, next))
        return mp_print_misuse("explain", "unknown option", **next);
    return true;
}

bool mp_explain_options_parse(char **arguments, struct mp_explain_options *options)
{
    *options = (struct mp_explain_options){0};
    char **next = arguments + 1;
    for (; mp_option_precedes_program(*next); next++) {
        if (!parse_option(&next, options))
            return false;
    }
    return mp_option_program("explain", next, options->help, &options->program);
}
