/* The doctor's report for people: one screen of labelled paragraphs and a table. */
#include "cli/doctor_exam.h"
#include "cli/doctor_verdict.h"
#include "report/text_lines.h"
#include "trace/escape.h"

#include <string.h>

#define WIDTH 96
#define LABEL_WIDTH 13
#define MEMORY_WIDTH 18
#define SPEED_WIDTH 13

/* The length of the words that fit in `room`, or of the first word if it does not. */
static size_t line_length(const char *text, size_t room)
{
    size_t length = strcspn(text, " ");
    while (text[length]) {
        size_t longer = length + 1 + strcspn(text + length + 1, " ");
        if (longer > room)
            break;
        length = longer;
    }
    return length;
}

static void print_wrapped(FILE *file, const char *label, int indent, const char *text)
{
    do {
        size_t length = line_length(text, (size_t)(WIDTH - indent));
        struct mp_phrase line = {""};
        mp_phrase_add(&line, "%-*s%.*s", indent, label, (int)length, text);
        mp_print_escaped(file, line.text);
        fputc('\n', file);
        text += length + strspn(text + length, " ");
        label = "";
    } while (*text);
}

static void print_labelled(FILE *file, const char *label, const struct mp_phrase *paragraph)
{
    if (*paragraph->text)
        print_wrapped(file, label, LABEL_WIDTH, paragraph->text);
}

static struct mp_doctor_figure format_time(double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    struct mp_doctor_figure figure = {"-"};
    size_t unit = 0;
    for (; seconds < 1 && unit < 3; unit++)
        seconds *= 1000;
    if (seconds > 0)
        snprintf(figure.text, sizeof figure.text, "%.*f %s", seconds < 10, seconds, units[unit]);
    return figure;
}

static void print_driver(FILE *file, const struct mp_doctor_report *report)
{
    struct mp_phrase paragraph = {""};
    if (report->driver_version > 0)
        mp_phrase_add(&paragraph, "CUDA %d.%d, ", report->driver_version / 1000,
                      report->driver_version % 1000 / 10);
    mp_phrase_add(&paragraph, "%s%s", report->is_emulated ? "the emulator, " : "",
                  report->driver_path ? report->driver_path : "none");
    print_labelled(file, "Driver", &paragraph);
}

static void print_device(FILE *file, const struct mp_doctor_report *report, int ordinal)
{
    const struct mp_doctor_device *device = &report->devices[ordinal];
    struct mp_phrase paragraph = {""};
    mp_phrase_add(&paragraph, "%s: %s, compute %d.%d, %s", device->name,
                  mp_size_format(device->total_bytes).text, device->major, device->minor,
                  device->has[MP_FEATURE_INTEGRATED] ? "integrated" : "discrete");
    if (report->is_examined && report->device_count > 1 && ordinal == report->ordinal)
        mp_phrase_add(&paragraph, " (measured)");
    char label[24];
    snprintf(label, sizeof label, "Device %d", ordinal);
    print_labelled(file, label, &paragraph);
}

static void print_features(FILE *file, const struct mp_doctor_device *device)
{
    struct mp_phrase present = {""};
    struct mp_phrase absent = {""};
    for (size_t i = MP_FEATURE_INTEGRATED + 1; i < MP_FEATURE_COUNT; i++) {
        struct mp_phrase *list = device->has[i] ? &present : &absent;
        mp_phrase_add(list, "%s%s", *list->text ? ", " : "", mp_doctor_features[i].label);
    }
    print_labelled(file, "Has", &present);
    print_labelled(file, "Lacks", &absent);
}

static void print_context(FILE *file, const struct mp_doctor_report *report)
{
    struct mp_phrase paragraph = {""};
    mp_phrase_add(&paragraph, "takes %s", format_time(report->context_seconds).text);
    if (report->context_bytes > 0)
        mp_phrase_add(&paragraph, " and %s of the device",
                      mp_size_format(report->context_bytes).text);
    mp_phrase_add(&paragraph, ", and leaves %s free", mp_size_format(report->free_bytes).text);
    print_labelled(file, "Context", &paragraph);
}

static void print_rounding(FILE *file, const struct mp_doctor_report *report)
{
    struct mp_phrase paragraph = {""};
    for (size_t i = 0; i < MP_DOCTOR_ROUNDINGS; i++) {
        const struct mp_doctor_rounding *rounding = &report->roundings[i];
        if (rounding->taken_bytes == 0)
            continue;
        mp_phrase_add(&paragraph, "%s%s takes %s", *paragraph.text ? "; " : "cudaMalloc of ",
                      mp_size_format(rounding->requested_bytes).text,
                      mp_size_format(rounding->taken_bytes).text);
        if (rounding->step_bytes > rounding->taken_bytes)
            mp_phrase_add(&paragraph, " (%s alone)", mp_size_format(rounding->step_bytes).text);
    }
    if (report->pitch_bytes > 0)
        mp_phrase_add(&paragraph, "%spitch rounds to %s", *paragraph.text ? "; " : "",
                      mp_size_format(report->pitch_bytes).text);
    print_labelled(file, "Rounding", &paragraph);
}

static void print_pair(FILE *file, const char *label, const char *memory,
                       const struct mp_doctor_pair *pair)
{
    struct mp_phrase paragraph = {""};
    mp_phrase_add(&paragraph, "%s of %s memory, and its free: driver %s, Millpond %s",
                  mp_size_format(MP_DOCTOR_PAIR_BYTES).text, memory,
                  format_time(pair->driver_seconds).text, format_time(pair->millpond_seconds).text);
    print_labelled(file, label, &paragraph);
}

static void print_speeds(FILE *file, const struct mp_doctor_report *report)
{
    static const char *const headings[MP_SPEED_COUNT] = {"CPU read", "CPU write", "Upload",
                                                         "Download", "2D upload", "2D download"};
    fprintf(file, "\n%-*s", MEMORY_WIDTH, "Host memory");
    for (size_t i = 0; i < MP_SPEED_COUNT; i++)
        fprintf(file, "%*s", SPEED_WIDTH, headings[i]);
    fputc('\n', file);
    for (size_t memory = 0; memory < MP_PROBED_COUNT; memory++) {
        const struct mp_doctor_speeds *speeds = &report->memories[memory];
        const char *label = mp_doctor_memories[memory].label;
        if (*speeds->unavailable.text) {
            struct mp_phrase paragraph = {""};
            mp_phrase_add(&paragraph, "unavailable: %s", speeds->unavailable.text);
            print_wrapped(file, label, MEMORY_WIDTH + 4, paragraph.text);
            continue;
        }
        fprintf(file, "%-*s", MEMORY_WIDTH, label);
        for (size_t i = 0; i < MP_SPEED_COUNT; i++)
            fprintf(file, "%*s", SPEED_WIDTH,
                    mp_doctor_format_speed(speeds->bytes_per_second[i]).text);
        fputc('\n', file);
    }
}

static void print_choices(FILE *file, const struct mp_doctor_report *report)
{
    fputs("\nWhat millpond_host_malloc gives\n", file);
    for (size_t use = 0; use < MP_DOCTOR_USES; use++) {
        const struct mp_doctor_choice *choice = &report->choices[use];
        struct mp_phrase paragraph = {""};
        mp_phrase_add(&paragraph, "%s: %s",
                      choice->kind ? mp_doctor_memories[mp_doctor_memory_of(choice->kind)].label
                                   : "nothing",
                      choice->reason.text);
        print_labelled(file, mp_doctor_uses[use].label, &paragraph);
    }
}

/* Neighbours with one cause share a line. */
static void print_skips(FILE *file, const struct mp_doctor_report *report)
{
    if (report->skip_count > 0)
        fputc('\n', file);
    struct mp_phrase paragraph = {""};
    for (size_t i = 0; i < report->skip_count; i++) {
        const struct mp_doctor_skip *skip = &report->skips[i];
        mp_phrase_add(&paragraph, "%s%s", *paragraph.text ? "; " : "", skip->what);
        if (i + 1 < report->skip_count && strcmp(skip->why.text, skip[1].why.text) == 0)
            continue;
        mp_phrase_add(&paragraph, ": %s", skip->why.text);
        print_labelled(file, "Skipped", &paragraph);
        *paragraph.text = '\0';
    }
}

static void print_verdict(FILE *file, const struct mp_doctor_report *report)
{
    struct mp_doctor_verdict verdict = mp_doctor_judge(report);
    fputs("\nVerdict\n", file);
    for (size_t i = 0; i < verdict.count; i++)
        print_wrapped(file, "-", 2, verdict.findings[i].text);
}

void mp_doctor_print_text(FILE *file, const struct mp_doctor_report *report)
{
    print_driver(file, report);
    for (int ordinal = 0; ordinal < report->device_count; ordinal++)
        print_device(file, report, ordinal);
    if (!report->is_examined)
        return;
    print_features(file, &report->devices[report->ordinal]);
    print_context(file, report);
    print_rounding(file, report);
    print_pair(file, "Allocating", "device", &report->device_pair);
    print_pair(file, "", "pinned", &report->host_pair);
    print_speeds(file, report);
    print_choices(file, report);
    print_skips(file, report);
    print_verdict(file, report);
}
