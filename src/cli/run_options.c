#include "cli/run_options.h"

#include "cli/options.h"
#include "os/size.h"
#include "trace/escape.h"

#include <string.h>

const char mp_run_help[] =
    "Usage: millpond run [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
    "\n"
    "Runs an unmodified CUDA program, and its child processes, with a cache in front of the\n"
    "driver's device, pitched and pinned allocations. At exit, one line on standard error says\n"
    "how many allocations the cache served.\n"
    "\n"
    "Options:\n"
    "  --no-wait       Let a free return without waiting for the GPU. This breaks programs that\n"
    "                  rely on a free to wait, such as one that reads its results after cudaFree\n"
    "                  with no other synchronisation: they get wrong results and no error\n"
    "  --fast-copy     Stage large and 2D copies of pageable memory through pinned buffers, on\n"
    "                  several threads\n"
    "  --limit SIZE    Let each process keep at most SIZE cached for each device, such as 512MiB\n"
    "  --quiet         Print no line at exit, and leave no wrapper process\n"
    "  -h, --help      Print this text\n"
    "\n"
    "Exit status: the program's own, or 125 if Millpond failed, 126 if the program could not be\n"
    "executed, 127 if it was not found.\n"
    "\n"
    "Examples:\n"
    "  millpond run -- ./pipeline video.mp4\n"
    "  millpond run --no-wait --limit 1GiB -- python infer.py\n"
    "  mpirun -n 4 millpond run --quiet -- ./solver\n";

static bool complain(const char *cause, const char *argument)
{
    fprintf(stderr, "millpond run: %s%s; see `millpond run --help`\n", cause, argument);
    return false;
}

static bool parse_option(char ***next, struct mp_run_options *options)
{
    const char *limit = mp_option_value(next, "--limit");
    if (limit) {
        options->has_limit = true;
        return mp_size_parse(limit, &options->limit_bytes) ||
               complain("--limit needs a size, such as 512MiB or 1.5GB, not ",
                        mp_quote(limit).text);
    }
    const char *argument = **next;
    if (strcmp(argument, "--no-wait") == 0)
        options->no_wait = true;
    else if (strcmp(argument, "--fast-copy") == 0)
        options->fast_copy = true;
    else if (strcmp(argument, "--quiet") == 0)
        options->quiet = true;
    else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
        options->help = true;
    else
        return complain("unknown option ", mp_quote(argument).text);
    return true;
}

bool mp_run_options_parse(char **arguments, struct mp_run_options *options)
{
    *options = (struct mp_run_options){0};
    char **next = arguments + 1;
    for (; *next && **next == '-' && strcmp(*next, "--") != 0; next++) {
        if (!parse_option(&next, options))
            return false;
    }
    options->program = *next && strcmp(*next, "--") == 0 ? next + 1 : next;
    return options->program[0] || options->help || complain("name a program to run", "");
}
