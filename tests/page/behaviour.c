/* The page in a browser, used with the mouse and the keyboard. The argument is Chromium's path. */
#include "page/browser.h"
#include "page/samples.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define DESKTOP 1280
#define PHONE 360

#define FIRST_SITE "#site-list tbody tr"
#define SECOND_STALL "#stall-list tbody tr:nth-child(2)"

static const char *chromium;

static void show(struct sample sample, int width)
{
    struct mp_report report;
    sample_report(sample, &report);
    browser_show(&report, width);
    mp_report_release(&report);
}

static void expect_no_spill(void)
{
    browser_expect("document.documentElement.scrollWidth <= document.documentElement.clientWidth");
    browser_expect("!/NaN|undefined|Infinity|\\[object/.test(document.body.innerText)");
}

/* The map and the balance come from the recording by different ways. */
static void expect_map_to_match_balance(void)
{
    browser_expect("sum(addressMap.blocks.map((block) => block.bytes)) === view.device.rows[0]");
}

static void every_part_is_drawn(void **state)
{
    (void)state;
    struct mp_report report;
    sample_report((struct sample){0}, &report);
    browser_show(&report, DESKTOP);
    browser_expect_text("h1", report.verdict.text);
    assert_true(report.finding_count > 0);
    browser_expect("all('.finding').length === %zu", report.finding_count);
    browser_expect_text(".finding", report.findings[0].text);
    browser_expect_text(".finding .fix", report.findings[0].fix);
    browser_expect_text("#balance", "Requested160 MiB");
    browser_expect_text("#balance", "In use on the GPU560 MiB");
    browser_expect_text("#lost", mp_cause_terms[MP_CAUSE_LEGACY_STREAM].label);
    for (size_t i = 0; i < report.caveats.count; i++)
        browser_expect_text("#caveats", report.caveats.items[i].text);
    for (size_t cause = 0; cause < MP_CAUSES; cause++)
        browser_expect_text("#terms", mp_cause_terms[cause].meaning);
    browser_expect_text("#omissions", "Nothing.");
    browser_expect("one('#processes').hidden");
    browser_expect("/blue.*slate/.test(colours('#timeline'))");
    browser_expect("/blue,orange/.test(colours('#map'))");
    browser_expect("/blue,orange,vermilion/.test(colours('#lanes'))");
    expect_map_to_match_balance();
    expect_no_spill();

    browser_expect("(window.before = picture('#timeline'), true)");
    browser_click("#theme", 0.5, 0.5);
    browser_expect("picture('#timeline') !== before && colours('#timeline').includes('blue')");
    browser_click("#allocations-only", 0.5, 0.5);
    browser_expect("colours('#timeline').join() === 'blue,mist'");
    mp_report_release(&report);
}

static void sites_sort_and_open(void **state)
{
    (void)state;
    show((struct sample){.passing_blocks = 10}, DESKTOP);
    browser_expect_text(FIRST_SITE, "96 MiB");
    browser_click("#site-list th:nth-child(4) button", 0.5, 0.5);
    browser_expect_text("#site-list [aria-sort=descending]", "Allocations");
    browser_expect_text(FIRST_SITE, "40 KiB");
    browser_press("#site-list th:nth-child(4) button", "Enter");
    browser_expect_text(FIRST_SITE, "weights");

    browser_click(FIRST_SITE, 0.5, 0.5);
    browser_expect_text(FIRST_SITE " + .unfolded li:last-child", "program+0x");
    browser_press("#site-list th:nth-child(2) button", "Enter");
    browser_expect("one('.unfolded').previousSibling === one('#site-list .chosen')");
    browser_press("#site-list .chosen button", "Enter");
    browser_expect("all('.unfolded').length === 0");
    browser_press(FIRST_SITE " button", "ArrowDown");
    browser_expect("document.activeElement === all('#site-list tbody button')[1]");
}

static void a_moment_is_chosen(void **state)
{
    (void)state;
    show((struct sample){0}, DESKTOP);
    browser_expect_text("#map-title", "at the peak");
    browser_expect_text("#map-summary", "160 MiB in 4 blocks");
    browser_expect("(window.before = picture('#map'), true)");
    browser_click("#timeline", 0.8, 0.5);
    browser_expect_text("#map-summary", "64 MiB in 1 block");
    browser_expect_text("#balance", "Requested160 MiB64 MiB");
    browser_expect("picture('#map') !== before");

    browser_press("#timeline", "Home");
    browser_expect_text("#map-summary", "No block is live");
    browser_press("#timeline", "ArrowRight");
    browser_expect_text("#map-title", "at 0.010 s");
    browser_click("#to-peak", 0.5, 0.5);
    browser_expect("picture('#map') === before");
    browser_press("#map", "ArrowRight");
    browser_expect_text("#map-readout", "64 MiB at 0x7f0000000000");
}

/* Puts the peak at the end, with a long label. The label's line has nothing else on it. */
static void the_peaks_label_stays_inside(void **state)
{
    (void)state;
    static const int widths[] = {DESKTOP, PHONE};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        show((struct sample){0}, widths[i]);
        browser_expect("(view.device.peakTime = view.process.duration = 86400e9,"
                       " view.device.rows[0] = 2 ** 40 - 2 ** 30, drawTimeline(), true)");
        browser_expect("(window.hasInk = (width) => one('#timeline').getContext('2d')"
                       "  .getImageData(one('#timeline').width - width, 0, width, 14)"
                       "  .data.some(Boolean), true)");
        browser_expect("hasInk(12) && !hasInk(1)");
    }
}

static void a_device_is_chosen(void **state)
{
    (void)state;
    show((struct sample){.has_second_device = true}, DESKTOP);
    browser_expect_text("#devices [aria-pressed=true]", "GPU 0");
    browser_click("#devices button:last-child", 0.5, 0.5);
    browser_expect_text("#memory-summary", "of 40 GiB on GPU 1, for 8 MiB requested");
    browser_expect_text("#map-summary", "8 MiB in 1 block");
}

static void a_stall_is_chosen(void **state)
{
    (void)state;
    struct mp_report report;
    sample_report((struct sample){0}, &report);
    browser_show(&report, DESKTOP);
    browser_expect_text("#stall h3", "40.0 ms");
    browser_click(SECOND_STALL, 0.5, 0.5);
    browser_expect_text("#stall h3", "20.0 ms");
    browser_expect_text("#stall .causes", mp_cause_terms[MP_CAUSE_LEGACY_STREAM].label);
    browser_expect_text("#stall", "Waited forquick on stream 13");
    browser_expect_text("#stall", "Blocked byslow on stream 7");
    browser_expect_text("#stall .fix", report.processes.items[0].stalls.items[1].cure);
    browser_expect_text("#lanes-range", "30.0 ms from 0.695");
    mp_report_release(&report);

    browser_press("#lanes", "+");
    browser_expect_text("#lanes-range", "15.0 ms from 0.702");
    browser_drag("#lanes", 0.8, 0.4);
    browser_expect("range.start > 708e6 && Math.round(range.end - range.start) === 15e6");
    browser_click("#zoom-all", 0.5, 0.5);
    browser_expect_text("#lanes-range", "1.00 s from 0.00 s");
    /* The first stall, in the first lane. */
    browser_click("#lanes", 0.575, 0.15);
    browser_expect_text("#lanes-readout", "40.0 ms from 0.500 s");
    browser_expect_text("#stall h3", "40.0 ms");
}

static void a_process_is_chosen(void **state)
{
    (void)state;
    show((struct sample){.ranks = 40}, DESKTOP);
    browser_expect("all('#process-list tbody tr').length === 40");
    browser_click("#process-list tbody tr:nth-child(2)", 0.5, 0.5);
    browser_expect_text("#process-list .chosen", "Rank 1");
    browser_expect_text("#map-summary", "224 MiB in 4 blocks");

    /* One of those beyond the page's limit on detail. */
    browser_press("#process-list tbody tr:nth-child(38) button", "Enter");
    browser_expect_text("#memory-summary", "Rank 37");
    browser_expect_text("#balance", "Requested2.5 GiB");
    browser_expect_text("#no-detail", "millpond report");
    browser_expect_text("#omissions", "32 processes have charts");
    browser_click("#theme", 0.5, 0.5);
    expect_no_spill();
}

static void a_large_recording_is_merged(void **state)
{
    (void)state;
    show((struct sample){.live_blocks = 20000, .kernels = 50000, .streams = 100}, DESKTOP);
    browser_expect_text("#map-summary", "in 20,004 blocks. Neighbours are merged.");
    expect_map_to_match_balance();
    browser_click("#timeline", 0.8, 0.5);
    browser_expect_text("#map-summary", "in 20,001 blocks");
    browser_expect_text("#omissions", "The lanes draw 70,013 calls and pieces of work");
    browser_expect_text("#omissions", "Nothing is merged around 2 of the 2 listed waits");
    browser_expect_text("#omissions", "The last lane holds 90 streams");
    browser_expect("/blue,orange,vermilion/.test(colours('#lanes'))");

    show((struct sample){.passing_blocks = 20000}, DESKTOP);
    browser_expect_text("#omissions", "a moment every 5.00 ms.");
    browser_expect_text("#map-summary", "160 MiB in 4 blocks.");
}

#define MARKUP "</script><script>alert(1)</script><!--<img src=x onerror=alert(2)>\"'&amp;"

static void names_stay_text(void **state)
{
    (void)state;
    /* A line separator, a right-to-left override and its end, an invalid byte, and a letter. */
    static const char name[] = MARKUP "\xe2\x80\xa8\xe2\x80\xae\xe2\x80\xac\xff\xc3\xa9";
    static const char shown[] = MARKUP "\\xe2\\x80\\xa8\\xe2\\x80\\xae\\xe2\\x80\\xac\\xff\xc3\xa9";
    struct mp_report report;
    sample_report((struct sample){.name = name, .ranks = 2}, &report);
    (void)snprintf(report.verdict.text, sizeof report.verdict.text, "%s", name);
    (void)snprintf(report.findings[0].fix, sizeof report.findings[0].fix, "%s", name);
    browser_show(&report, PHONE);
    mp_report_release(&report);

    static const char *const parts[] = {
        "h1", "#command", "#facts", ".finding", "#process-list", "#stall", "#site-list"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        browser_expect_text(parts[i], shown);
    browser_click(FIRST_SITE " button", 0.1, 0.5);
    browser_expect_text(".unfolded", "onerror=alert(2)");
    browser_expect("all('script').length === 2 && all('img').length === 0");
    browser_expect("!/[\\u2028\\u202e]/.test(document.documentElement.textContent)");
    expect_no_spill();
    assert_true(browser_refuses_scripts());
}

static void empty_parts_say_so(void **state)
{
    (void)state;
    show((struct sample){.is_untraced = true}, PHONE);
    browser_expect_text("#lanes-readout", "No kernels were traced");
    expect_no_spill();

    struct mp_report report;
    empty_report(&report);
    browser_show(&report, DESKTOP);
    mp_report_release(&report);
    browser_expect_text("#findings", "No findings");
    browser_expect_text("#memory-empty", "no device memory");
    browser_expect_text("#lost", "No time was lost");
    browser_expect_text("#site-list", "No allocation");
    browser_click("#theme", 0.5, 0.5);
    expect_no_spill();
}

static void check_recording(char *path)
{
    print_message("%s\n", path);
    struct mp_report report;
    struct mp_problem problem = {0};
    assert_true(mp_report_make(&path, 1, &report, &problem));
    browser_show(&report, DESKTOP);
    const struct mp_process_report *process = &report.processes.items[0];
    browser_expect_text("h1", report.verdict.text);
    browser_expect("all('.finding').length === %zu", report.finding_count);
    if (process->main_device >= 0) {
        browser_expect("colours('#timeline').length > 0");
        expect_map_to_match_balance();
    }
    if (process->stalls.count > 0) {
        browser_click("#stall-list tbody tr", 0.5, 0.5);
        browser_expect_text("#stall h3", mp_cause_terms[process->stalls.items[0].cause].label);
        browser_expect("colours('#lanes').length > 1");
    }
    expect_no_spill();
    mp_report_release(&report);
}

static void recordings_from_a_gpu_are_shown(void **state)
{
    (void)state;
    glob_t found;
    if (glob(RECORDINGS_FOLDER "/*" MP_RECORDING_SUFFIX, 0, NULL, &found) != 0)
        skip();
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_recording(found.gl_pathv[i]);
    globfree(&found);
}

static int start(void **state)
{
    (void)state;
    browser_start(chromium);
    return 0;
}

static int stop(void **state)
{
    (void)state;
    browser_stop();
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fprintf(stderr, "Usage: %s CHROMIUM\n", argv[0]);
        return 2;
    }
    chromium = argv[1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_part_is_drawn),
        cmocka_unit_test(sites_sort_and_open),
        cmocka_unit_test(a_moment_is_chosen),
        cmocka_unit_test(the_peaks_label_stays_inside),
        cmocka_unit_test(a_device_is_chosen),
        cmocka_unit_test(a_stall_is_chosen),
        cmocka_unit_test(a_process_is_chosen),
        cmocka_unit_test(a_large_recording_is_merged),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(empty_parts_say_so),
        cmocka_unit_test(recordings_from_a_gpu_are_shown),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
