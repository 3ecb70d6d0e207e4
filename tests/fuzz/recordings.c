/*
 * The input is a recording, whose checksums are put right first. It is converted for a replay,
 * analysed, written in every form, and compared with its own first half.
 */
#include "cli/replay_recording.h"
#include "framing.h"
#include "fuzzer.h"
#include "report/diff.h"
#include "report/html.h"
#include "report/json.h"
#include "report/perfetto.h"
#include "report/text.h"
#include "trace_model.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The one checksum that is left wrong, so that an input can have a damaged record too. */
#define DELIBERATE_DAMAGE UINT32_MAX

static void seal(uint8_t *record, size_t size)
{
    struct mp_record head;
    memcpy(&head, record, sizeof head);
    /* A module's path would lead to this machine's files, and a finding would not repeat. */
    if (head.type == MP_RECORD_TEXT && size > sizeof head && record[sizeof head] == '/')
        record[sizeof head] = '_';
    if (head.checksum != DELIBERATE_DAMAGE)
        head.checksum = mp_record_checksum(record, size);
    memcpy(record, &head, sizeof head);
}

static uint8_t *sealed_copy(const uint8_t *data, size_t size)
{
    uint8_t *copy = malloc(size + 1);
    expect(copy, "out of memory");
    memcpy(copy, data, size);
    for (size_t at = FIRST_RECORD, length; (length = record_size_at(copy, size, at)); at += length)
        seal(copy + at, length);
    return copy;
}

static void convert(const uint8_t *data, size_t size)
{
    FILE *file = file_reading(data, size);
    struct mp_trace trace;
    struct mp_omissions omissions;
    struct mp_problem problem;
    if (mp_replay_read_recording(file, 1, &trace, &omissions, &problem)) {
        expect_sound_trace(&trace);
        mp_trace_release(&trace);
    } else {
        expect_cause(&problem);
    }
    fclose(file);
}

/* Reports on `count` processes, one or two, that each left these bytes. */
static bool analyse(const uint8_t *data, size_t size, size_t count, struct mp_report *report)
{
    int descriptor = memfd_create("recording", 0);
    expect(descriptor >= 0 && write(descriptor, data, size) == (ssize_t)size, "cannot write");
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct mp_problem problem;
    bool is_made = mp_report_make((char *[]){path, path}, count, report, &problem);
    close(descriptor);
    if (!is_made)
        expect_cause(&problem);
    return is_made;
}

static void expect_parts_to_add_up(const struct mp_process_report *process)
{
    for (size_t i = 0; i < process->stalls.count; i++) {
        const struct mp_stall *stall = &process->stalls.items[i];
        uint64_t sum = 0;
        for (size_t cause = 0; cause < MP_STALL_CAUSES; cause++) {
            expect_at_most(stall->parts[cause], stall->nanoseconds);
            sum += stall->parts[cause];
        }
        expect_equal(sum, stall->nanoseconds);
    }
}

static void expect_json(const char *text)
{
    json_error_t error;
    json_t *value = json_loads(text, JSON_DECODE_INT_AS_REAL, &error);
    expect(value, "line %d is not JSON: %s", error.line, error.text);
    json_decref(value);
}

static void expect_page(const char *text)
{
    expect_at_most(strlen(text), MP_LARGEST_PAGE);
}

static void finish_form(struct output *output, bool is_written, void (*judge)(const char *))
{
    output_close(output);
    expect(is_written, "a form could not be written");
    expect_equal(strlen(output->text), output->length);
    judge(output->text);
    free(output->text);
}

static void write_forms(const struct mp_report *report)
{
    static const struct {
        bool (*write)(FILE *file, const struct mp_report *report);
        void (*judge)(const char *text);
    } forms[] = {{mp_report_write_text, expect_safe_text},
                 {mp_report_write_json, expect_json},
                 {mp_report_write_html, expect_page},
                 {mp_report_write_perfetto, expect_json}};
    for (size_t i = 0; i < COUNT(forms); i++) {
        struct output output;
        output_open(&output);
        finish_form(&output, forms[i].write(output.file, report), forms[i].judge);
    }
}

static void write_diff(const struct mp_report *before, const struct mp_report *after)
{
    struct mp_diff diff;
    expect(mp_diff_make(before, after, &diff), "out of memory");
    struct output output;
    output_open(&output);
    finish_form(&output, mp_diff_write_text(output.file, &diff), expect_safe_text);
    output_open(&output);
    finish_form(&output, mp_diff_write_json(output.file, &diff), expect_json);
    mp_diff_release(&diff);
}

static void compare_with_half(const uint8_t *data, size_t size, const struct mp_report *whole)
{
    struct mp_report half;
    if (!analyse(data, size / 2, 1, &half))
        return;
    write_diff(&half, whole);
    write_diff(whole, &half);
    mp_report_release(&half);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *sealed = sealed_copy(data, size);
    convert(sealed, size);
    struct mp_report report;
    size_t process_count = size % 64 == 0 ? 2 : 1;
    if (analyse(sealed, size, process_count, &report)) {
        expect_parts_to_add_up(&report.processes.items[0]);
        write_forms(&report);
        compare_with_half(sealed, size, &report);
        mp_report_release(&report);
    }
    free(sealed);
    return 0;
}
