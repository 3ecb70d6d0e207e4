/*
 * The input is words, one a line. Each is read as a size and, if it is MILLPOND_NAME=VALUE, as a
 * variable. If the first names a command, all of them are its command line. No command gets as far
 * as a file or a program.
 */
#include "cli/commands.h"
#include "cli/doctor_options.h"
#include "cli/explain_options.h"
#include "cli/replay_measure.h"
#include "cli/replay_options.h"
#include "cli/run_options.h"
#include "fuzzer.h"
#include "os/size.h"
#include "pool/variables.h"

#include <stdlib.h>
#include <unistd.h>

#define MOST_WORDS 16
#define PREFIX "MILLPOND_"
/* The size from which mp_size_format writes units that mp_size_parse does not read. */
#define PEBIBYTE ((uint64_t)1 << 50)

static void read_size(const char *word)
{
    uint64_t bytes = 0;
    if (!mp_size_parse(word, &bytes))
        return;
    if (word[strspn(word, "0123456789")] == '\0')
        expect_equal(bytes, strtoull(word, NULL, 10));
    struct mp_size_text printed = mp_size_format(bytes);
    if (bytes >= PEBIBYTE)
        return;
    uint64_t again = 0;
    expect(mp_size_parse(printed.text, &again), "%s cannot be read back", printed.text);
    /* It is printed to a tenth of its unit. */
    expect_at_most(mp_max(bytes, again) - mp_min(bytes, again), bytes / 20 + 1);
}

static void expect_named_if_refused(millpond_status status)
{
    expect(status == MILLPOND_OK ||
               (status == MILLPOND_ERROR_INVALID_VALUE && strstr(millpond_last_error(), PREFIX)),
           "status %d: %s", (int)status, millpond_last_error());
}

static bool is_switch(int32_t value)
{
    return value == MILLPOND_ON || value == MILLPOND_OFF;
}

static void read_variable(char *word)
{
    if (strncmp(word, PREFIX, strlen(PREFIX)) != 0)
        return;
    char **inherited = environ;
    environ = (char *[]){word, NULL};
    millpond_options device;
    millpond_options host;
    expect_named_if_refused(mp_variables_read(&device));
    expect_named_if_refused(mp_host_variables_read(&host));
    bool is_checking = false;
    expect_named_if_refused(mp_check_variable_read(&is_checking));
    environ = inherited;

    expect(device.limit_bytes > 0 && host.limit_bytes > 0, "a limit is 0");
    expect(is_switch(device.shareable) && is_switch(device.peer_access), "a switch is undecided");
    expect(host.host_kind >= MILLPOND_KIND_BY_USE && host.host_kind <= MILLPOND_KIND_PAGEABLE,
           "the kind is %d", host.host_kind);
    expect(host.copy_threads >= 1 && host.copy_threads <= MP_MOST_COPY_THREADS,
           "there are %d threads", host.copy_threads);
}

/* Each parse_ function returns whether the command line was accepted. */
static bool parse_replay(char **words)
{
    struct mp_replay_options options;
    if (!mp_replay_options_parse(words, &options))
        return false;
    expect(options.path || options.help, "there is no trace");
    expect(options.scale >= 1 && options.repeats >= 1, "a count is 0");
    expect_at_most(options.scale, UINT32_MAX);
    expect_at_most(options.repeats, MP_MAX_REPEATS);
    return true;
}

static bool parse_run(char **words)
{
    struct mp_run_options options;
    if (!mp_run_options_parse(words, &options))
        return false;
    expect(options.help || options.program[0], "there is no program");
    return true;
}

static bool parse_explain(char **words)
{
    struct mp_explain_options options;
    if (!mp_explain_options_parse(words, &options))
        return false;
    expect(options.help || options.program[0], "there is no program");
    expect_at_most(options.duration, INT64_MAX);
    return true;
}

static bool parse_doctor(char **words)
{
    struct mp_doctor_options options;
    if (!mp_doctor_options_parse(words, &options))
        return false;
    expect(options.device >= 0, "the device is %d", options.device);
    return true;
}

static bool is_accepted(enum mp_exit status)
{
    expect(status == MP_EXIT_OK || status == MP_EXIT_BAD_INPUT, "exit status %d", (int)status);
    return status == MP_EXIT_OK;
}

/* With no device it only predicts. */
static bool parse_cost(char **words)
{
    setenv("MILLPOND_EMULATOR_PROFILE", "none", 1);
    load_emulator();
    return is_accepted(mp_cost_command(words));
}

/* Stops a command before its files, by a call for help and another in case that is a value. */
static char **ending_in_help(char **words)
{
    char **end = words;
    while (*end && strcmp(*end, "--") != 0)
        end++;
    memcpy(end, (char *[]){"--help", "--help", NULL}, 3 * sizeof *end);
    return words;
}

static bool parse_report(char **words)
{
    return is_accepted(mp_report_command(ending_in_help(words)));
}

static bool parse_diff(char **words)
{
    return is_accepted(mp_diff_command(ending_in_help(words)));
}

/* A refusal is one safe line on standard error, and nothing on standard output. */
static void read_command_line(bool (*parse)(char **), char **words)
{
    struct output output;
    struct output errors;
    output_open(&output);
    output_open(&errors);
    FILE *own_output = stdout;
    FILE *own_errors = stderr;
    stdout = output.file;
    stderr = errors.file;
    bool is_good = parse(words);
    stdout = own_output;
    stderr = own_errors;
    output_close(&output);
    output_close(&errors);

    expect_safe_text(errors.text);
    expect_equal(is_good ? errors.length : output.length, 0);
    if (!is_good)
        expect_equal(strcspn(errors.text, "\n") + 1, errors.length);
    free(output.text);
    free(errors.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        bool (*parse)(char **words);
    } commands[] = {{"replay", parse_replay}, {"run", parse_run},   {"explain", parse_explain},
                    {"doctor", parse_doctor}, {"cost", parse_cost}, {"report", parse_report},
                    {"diff", parse_diff}};
    char *text = strndup((const char *)data, size);
    expect(text, "out of memory");
    char *words[MOST_WORDS + 3] = {NULL};
    char *rest = text;
    for (size_t i = 0; i < MOST_WORDS && rest && *rest; i++) {
        words[i] = strsep(&rest, "\n");
        read_size(words[i]);
        read_variable(words[i]);
    }
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (strcmp(text, commands[i].name) == 0)
            read_command_line(commands[i].parse, words);
    }
    free(text);
    return 0;
}
