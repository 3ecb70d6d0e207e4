/* Advice for made-up machines. */
#include "support.h"

#include "cli/doctor_verdict.h"

/* In GB/s: read, write, upload, download, and the two in 2D. The rows are as in the report. */
typedef double figures[MP_PROBED_COUNT][MP_SPEED_COUNT];

static const figures server = {
    {10, 9, 53, 55, 30, 30}, {0.03, 9, 53, 55, 30, 30}, {10, 9, 53, 55, 30, 30},
    {10, 9, 6, 8.7, 10, 7},  {10, 9, 38, 35, 9, 8},
};

static const figures tegra = {
    {0.012, 2, 15, 15, 5, 5},   {0.012, 2, 15, 15, 5, 5}, {0.012, 2, 15, 15, 5, 5},
    {3, 4, 1.5, 1.2, 0.1, 0.1}, {3, 4, 1.6, 1.1, 1, 0.5}, {3, 4, 15, 15, 5, 5},
};

static const figures orin = {
    {8, 9, 35, 35, 9, 9}, {0.2, 9, 35, 35, 9, 9}, {8, 9, 35, 35, 9, 9},
    {8, 9, 7, 7, 4, 4},   {8, 9, 7.5, 7, 4, 4},   {8, 9, 36, 36, 9, 9},
};

static struct mp_doctor_device device;
static struct mp_doctor_report report;
static struct mp_doctor_verdict verdict;

static void set_speed(enum mp_doctor_memory memory, enum mp_doctor_speed speed, double gigabytes)
{
    report.memories[memory].bytes_per_second[speed] = gigabytes * 1e9;
}

static void choose(millpond_host_use use, millpond_host_kind kind)
{
    report.choices[use] = (struct mp_doctor_choice){kind, {"a reason"}, kind};
}

static void make_up(const figures speeds, millpond_host_kind read_write)
{
    device = (struct mp_doctor_device){.name = "1080"};
    device.has[MP_FEATURE_INTEGRATED] = speeds[MP_PROBED_MANAGED][0] > 0;
    report = (struct mp_doctor_report){.devices = &device, .device_count = 1, .is_examined = true};
    for (enum mp_doctor_memory memory = 0; memory < MP_PROBED_COUNT; memory++) {
        for (enum mp_doctor_speed speed = 0; speed < MP_SPEED_COUNT; speed++)
            set_speed(memory, speed, speeds[memory][speed]);
    }
    choose(MILLPOND_HOST_READ_WRITE, read_write);
    choose(MILLPOND_HOST_UPLOAD_ONLY, MILLPOND_KIND_PINNED);
    choose(MILLPOND_HOST_ZERO_COPY, MILLPOND_KIND_MAPPED);
}

static void assert_answers(const char *expected)
{
    verdict = mp_doctor_judge(&report);
    char answers[256] = "";
    for (size_t i = 0, length = 0; i < verdict.count; i++)
        length +=
            (size_t)snprintf(answers + length, sizeof answers - length, "%s%s=%s", i ? " " : "",
                             verdict.findings[i].topic, verdict.findings[i].answer);
    assert_string_equal(answers, expected);
}

static void assert_finding(const char *topic, const char *answer, const char *words)
{
    verdict = mp_doctor_judge(&report);
    size_t i = 0;
    while (i < verdict.count && strcmp(verdict.findings[i].topic, topic) != 0)
        i++;
    assert_true(i < verdict.count);
    assert_string_equal(verdict.findings[i].answer, answer);
    assert_contains(verdict.findings[i].text, words);
}

static void a_server_wants_pinned_memory_and_staged_copies(void **state)
{
    (void)state;
    make_up(server, MILLPOND_KIND_PINNED);
    assert_answers("read_write=pinned upload_only=pinned zero_copy=cached fast_copy=yes");
    assert_finding("upload_only", "pinned", "Write-combined memory is not clearly faster.");
    assert_finding("zero_copy", "cached", "over the bus");
    assert_finding("fast_copy", "yes", "5.1 times as fast");
}

static void tegra_wants_pageable_or_managed_memory(void **state)
{
    (void)state;
    make_up(tegra, MILLPOND_KIND_PAGEABLE);
    assert_answers("read_write=pageable upload_only=pinned zero_copy=uncached managed=yes "
                   "fast_copy=only_2d");
    assert_finding("read_write", "pageable", "12 MB/s, 250 times slower");
    assert_finding("managed", "yes", "must not touch it while a kernel runs");
}

static void orin_gains_nothing_from_managed_memory_or_staging(void **state)
{
    (void)state;
    make_up(orin, MILLPOND_KIND_PINNED);
    assert_answers("read_write=pinned upload_only=pinned zero_copy=cached managed=no fast_copy=no");
    assert_finding("zero_copy", "cached", "saves both copies");
}

static void measurement_overrules_the_attributes_both_ways(void **state)
{
    (void)state;
    make_up(tegra, MILLPOND_KIND_PINNED);
    assert_finding("read_write", "pageable", "uncached");
    assert_finding("host_kind", "pageable", "should be cached. Set MILLPOND_HOST_KIND=pageable.");
    report.choices[MILLPOND_HOST_READ_WRITE].kind = MILLPOND_KIND_PAGEABLE;
    assert_finding("host_kind", "pageable", "Keep MILLPOND_HOST_KIND=pageable.");

    make_up(orin, MILLPOND_KIND_PAGEABLE);
    assert_finding("read_write", "pinned", "It is cached");
    assert_finding("host_kind", "pinned", "should be uncached. Set MILLPOND_HOST_KIND=pinned.");
}

static void a_doubtful_figure_leaves_it_to_the_attributes(void **state)
{
    (void)state;
    make_up(server, MILLPOND_KIND_PINNED);
    set_speed(MP_PROBED_PINNED, MP_SPEED_READ, 3.3);
    assert_answers("read_write=pinned upload_only=pinned zero_copy=cached fast_copy=yes");
    choose(MILLPOND_HOST_READ_WRITE, MILLPOND_KIND_PAGEABLE);
    assert_answers("read_write=pageable upload_only=pinned zero_copy=cached fast_copy=yes");
}

static void only_a_harmful_variable_is_pointed_out(void **state)
{
    (void)state;
    make_up(server, MILLPOND_KIND_PINNED);
    millpond_host_kind *forced = &report.choices[MILLPOND_HOST_READ_WRITE].kind;
    *forced = MILLPOND_KIND_WRITE_COMBINED;
    assert_finding("host_kind", "unset", "forces write-combined memory");
    *forced = MILLPOND_KIND_PAGEABLE;
    assert_finding("host_kind", "unset", "forces pageable memory");
    *forced = MILLPOND_KIND_MAPPED;
    assert_answers("read_write=pinned upload_only=pinned zero_copy=cached fast_copy=yes");
}

static void uploads_go_to_the_kind_that_clearly_wins(void **state)
{
    (void)state;
    make_up(server, MILLPOND_KIND_PINNED);
    choose(MILLPOND_HOST_UPLOAD_ONLY, MILLPOND_KIND_WRITE_COMBINED);
    assert_finding("upload_only", "pinned", "faster. The attributes favour write-combined");
    set_speed(MP_PROBED_WRITE_COMBINED, MP_SPEED_WRITE, 2);
    assert_finding("upload_only", "pinned", "disagrees with the attributes");
    set_speed(MP_PROBED_WRITE_COMBINED, MP_SPEED_WRITE, 20);
    assert_finding("upload_only", "write_combined", "1.9 times as fast");
    assert_lacks(verdict.findings[1].text, "attributes");

    make_up(server, MILLPOND_KIND_PINNED);
    set_speed(MP_PROBED_STAGED, MP_SPEED_WRITE, 1000);
    assert_finding("upload_only", "pinned", "use pinned memory");

    make_up(tegra, MILLPOND_KIND_PAGEABLE);
    set_speed(MP_PROBED_PINNED, MP_SPEED_WRITE, 0.1);
    set_speed(MP_PROBED_WRITE_COMBINED, MP_SPEED_WRITE, 0.1);
    assert_finding("upload_only", "pageable", "disagrees with the attributes");
}

static void missing_figures_give_no_advice(void **state)
{
    (void)state;
    make_up((const figures){{0}}, MILLPOND_KIND_PINNED);
    mp_doctor_skip(&report, "copies", "no room");
    assert_answers("measurement=incomplete");
    set_speed(MP_PROBED_PINNED, MP_SPEED_READ, 10);
    set_speed(MP_PROBED_PAGEABLE, MP_SPEED_READ, 10);
    report.memories[MP_PROBED_MAPPED].unavailable = (struct mp_error_text){"no mapping"};
    assert_answers("read_write=pinned zero_copy=unavailable measurement=incomplete");
    report.is_emulated = true;
    assert_answers("measurement=emulated");
}

static void print(void (*printer)(FILE *, const struct mp_doctor_report *), char *text)
{
    FILE *file = tmpfile();
    assert_non_null(file);
    printer(file, &report);
    collect(file, text);
}

static void the_longest_verdict_fits_a_screen_and_a_name_stays_text(void **state)
{
    (void)state;
    make_up(tegra, MILLPOND_KIND_PINNED);
    char text[OUTPUT_BYTES];
    print(mp_doctor_print_text, text);
    size_t lines = 0;
    for (const char *line = text; *line; line += strcspn(line, "\n") + 1, lines++)
        assert_in_range(strcspn(line, "\n"), 0, 96);
    assert_in_range(lines, 20, 40);

    print(mp_doctor_print_json, text);
    flatten_json(text);
    assert_line(text, ".devices.0.name=\"1080\"");
    assert_line(text, ".measured.host_memory.pinned.cpu_read_bytes_per_second=12000000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_server_wants_pinned_memory_and_staged_copies),
        cmocka_unit_test(tegra_wants_pageable_or_managed_memory),
        cmocka_unit_test(orin_gains_nothing_from_managed_memory_or_staging),
        cmocka_unit_test(measurement_overrules_the_attributes_both_ways),
        cmocka_unit_test(a_doubtful_figure_leaves_it_to_the_attributes),
        cmocka_unit_test(only_a_harmful_variable_is_pointed_out),
        cmocka_unit_test(uploads_go_to_the_kind_that_clearly_wins),
        cmocka_unit_test(missing_figures_give_no_advice),
        cmocka_unit_test(the_longest_verdict_fits_a_screen_and_a_name_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
