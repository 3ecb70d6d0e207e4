#include "cli/run_options.h"

#include "cli/options.h"
#include "os/size.h"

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
    "  --record FILE   Record the program, for `millpond report` and `millpond replay`\n"
    "  --check         Cache nothing, and report overruns, writes after free and leaks\n"
    "  --quiet         Print no line at exit, and leave no wrapper process\n"
    "  -h, --help      Print this text\n"
    "\n"
    "Exit status: the program's own, or 125 if Millpond failed, 126 if the program could not be\n"
    "executed, 127 if it was not found. With --check, 124 if it succeeded with findings.\n"
    "\n"
    "Examples:\n"
    "  millpond run -- ./pipeline video.mp4\n"
    "  millpond run --no-wait --limit 1GiB -- python infer.py\n"
    "  millpond run --record cached.mpr -- ./pipeline video.mp4\n"
    "  millpond run --check -- ./pipeline video.mp4\n"
    "  mpirun -n 4 millpond run --quiet -- ./solver\n";

static bool parse_option(char ***next, struct mp_run_options *options)
{
    const char *limit = mp_option_value(next, "--limit");
    if (limit) {
        options->has_limit = true;
        return mp_size_parse(limit, &options->limit_bytes) ||
               mp_print_misuse("run", "--limit needs a size, such as 512MiB or 1.5GB, not", limit);
    }
    const char *record = mp_option_value(next, "--record");
    const char *argument = **next;
    if (record)
        options->record = record;
    else if (strcmp(argument, "--no-wait") == 0)
        options->no_wait = true;
    else if (strcmp(argument, "--fast-copy") == 0)
        options->fast_copy = true;
    else if (strcmp(argument, "--check") == 0)
        options->check = true;
    else if (strcmp(argument, "--quiet") == 0)
        options->quiet = true;
    else if (mp_option_is_help(argument))
        options->help = true;
    else
        return mp_print_misuse("run", "unknown option", argument);
    return true;
}

static const char *cache_option(const struct mp_run_options *options)
{
    if (options->no_wait)
        return "--no-wait";
    if (options->has_limit)
        return "--limit";
    return options->record ? "--record" : NULL;
}

bool mp_run_options_parse(char **arguments, struct mp_run_options *options)
{
    *options = (struct mp_run_options){0};
    char **next = arguments + 1;
    for (; mp_option_precedes_program(*next); next++) {
        if (!parse_option(&next, options))
            return false;
    }
    if (options->check && cache_option(options))
        return mp_print_misuse("run", "--check caches nothing, so it does not go with",
                               cache_option(options));
    return mp_option_program("run", next, options->help, &options->program);
}
