#include "cli/replay_options.h"

#include "cli/options.h"
#include "cli/replay_measure.h"
#include "os/size.h"
#include "trace/escape.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char mp_replay_help[] =
    "Usage: millpond replay [OPTION...] TRACE\n"
    "\n"
    "Runs an allocation trace on Millpond, cudaMalloc and cudaMallocAsync, and prints the time,\n"
    "peak memory and driver calls of each. Without a GPU it runs Millpond alone on the emulator,\n"
    "and prints its memory figures.\n"
    "\n"
    "TRACE is a file, or - for standard input. It is a recording, as `millpond explain` leaves,\n"
    "or CSV with one of these headers:\n"
    "  op,id,bytes,stream                        a row for each alloc and free\n"
    "  id,lower,upper,size                       a row for each block, live in [lower, upper)\n"
    "  Thread,Time,Action,Pointer,Size,Stream    RMM's log\n"
    "\n"
    "Options:\n"
    "  --limit SIZE    Let Millpond hold at most SIZE, such as 8GiB, and say if the trace fits\n"
    "  --verify        Write a pattern to each of Millpond's blocks and check it before the free\n"
    "  --repeat N      Give the median time of N runs, each from an empty pool (default 1)\n"
    "  --scale N       Multiply every size in the trace by N (default 1)\n"
    "  --json          Print JSON in place of the table\n"
    "  -h, --help      Print this text\n"
    "\n"
    "Exit status: 0 done, 1 Millpond ran out of memory, 2 bad arguments or trace, 3 other "
    "failure.\n"
    "\n"
    "Examples:\n"
    "  millpond replay --repeat 5 trace.csv\n"
    "  millpond replay --limit 8GiB --verify trace.csv\n"
    "  millpond replay recording.mpr\n"
    "  zcat rmm_log.csv.gz | millpond replay --json -\n";

MP_PRINTF(1, 2) static bool complain(const char *format, ...)
{
    /* No cause quotes more than two arguments. */
    char cause[3 * sizeof(struct mp_excerpt)];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return mp_print_misuse("replay", cause, NULL);
}

static bool parse_count(const char *name, const char *text, uint64_t most, uint64_t *count)
{
    errno = 0;
    *count = text[strspn(text, "0123456789")] == '\0' ? strtoull(text, NULL, 10) : 0;
    if (errno == 0 && *count >= 1 && *count <= most)
        return true;
    return complain("%s needs a whole number from 1 to %llu, not %s", name,
                    (unsigned long long)most, mp_quote(text).text);
}

static bool parse_limit(const char *text, uint64_t *bytes)
{
    if (mp_size_parse(text, bytes) && *bytes > 0)
        return true;
    return complain("--limit needs a size above 0, such as 8GiB or 1.5GB, not %s",
                    mp_quote(text).text);
}

static bool parse_option(char ***next, struct mp_replay_options *options)
{
    const char *value = mp_option_value(next, "--limit");
    if (value)
        return parse_limit(value, &options->limit_bytes);
    value = mp_option_value(next, "--repeat");
    if (value)
        return parse_count("--repeat", value, MP_MAX_REPEATS, &options->repeats);
    value = mp_option_value(next, "--scale");
    if (value)
        return parse_count("--scale", value, UINT32_MAX, &options->scale);

    const char *argument = **next;
    if (strcmp(argument, "--verify") == 0)
        options->verify = true;
    else if (strcmp(argument, "--json") == 0)
        options->json = true;
    else if (mp_option_is_help(argument))
        options->help = true;
    else
        return complain("unknown option %s", mp_quote(argument).text);
    return true;
}

bool mp_replay_options_parse(char **arguments, struct mp_replay_options *options)
{
    *options = (struct mp_replay_options){.scale = 1, .repeats = 1};
    bool takes_options = true;
    for (char **next = arguments + 1; *next; next++) {
        const char *argument = *next;
        if (takes_options && strcmp(argument, "--") == 0) {
            takes_options = false;
        } else if (takes_options && argument[0] == '-' && argument[1] != '\0') {
            if (!parse_option(&next, options))
                return false;
        } else if (options->path) {
            return complain("expected one trace, not both %s and %s", mp_quote(options->path).text,
                            mp_quote(argument).text);
        } else {
            options->path = argument;
        }
    }
    return options->path || options->help || complain("name a trace to replay");
}
