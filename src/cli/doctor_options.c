#include "cli/doctor_options.h"

#include "cli/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char mp_doctor_help[] =
    "Usage: millpond doctor [OPTION...]\n"
    "\n"
    "Measures this machine in under 10 seconds, and says which memory to use for what. It lists\n"
    "the driver and devices, then measures one: a context, rounding, allocating, and for each\n"
    "kind of host memory the CPU's speed and that of copies. With no GPU or a broken driver it\n"
    "says what is missing. Other work on the GPU or the CPU lowers the figures.\n"
    "\n"
    "Options:\n"
    "  --device N      Measure device N (default 0)\n"
    "  --json          Print JSON in place of the text\n"
    "  -h, --help      Print this text\n"
    "\n"
    "Exit status: 0 done, 1 no room for a context, 2 bad arguments or variables, 3 no driver, no\n"
    "device or another failure.\n"
    "\n"
    "Examples:\n"
    "  millpond doctor\n"
    "  millpond doctor --device 1\n"
    "  millpond doctor --json | jq -r '.verdict[].text'\n";

static bool parse_device(const char *text, int *device)
{
    unsigned long long number = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] != '\0' || number > INT_MAX)
        return mp_print_misuse("doctor", "--device needs a device's number, such as 0, not", text);
    *device = (int)number;
    return true;
}

static bool parse_option(char ***next, struct mp_doctor_options *options)
{
    const char *device = mp_option_value(next, "--device");
    if (device)
        return parse_device(device, &options->device);
    const char *argument = **next;
    if (strcmp(argument, "--json") == 0)
        options->json = true;
    else if (mp_option_is_help(argument))
        options->help = true;
    else
        return mp_print_misuse(
            "doctor", *argument == '-' ? "unknown option" : "unexpected argument", argument);
    return true;
}

bool mp_doctor_options_parse(char **arguments, struct mp_doctor_options *options)
{
    *options = (struct mp_doctor_options){0};
    for (char **next = arguments + 1; *next; next++) {
        if (!parse_option(&next, options))
            return false;
    }
    return true;
}
