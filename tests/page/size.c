/*
 * The page's bound. The worst report is made in memory, since no recording of a size fit for a test
 * fills every list at once with the longest numbers and with names that all differ.
 */
#include "page/samples.h"
#include "report/html.h"

#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* Sixteen digits, as many as the page ever writes. */
#define LONG_NUMBER UINT64_C(4000000000000000)
#define NAME_COUNT 2000
#define ITEM_COUNT 15000

#define MAKE_ARRAY(array, size)                                                                    \
    ((array).items = calloc(size, sizeof *(array).items), (array).count = (size))

static struct mp_origin origins[NAME_COUNT];

static size_t page_bytes(const struct mp_report *report)
{
    char *page = NULL;
    size_t bytes = 0;
    FILE *file = open_memstream(&page, &bytes);
    assert_true(mp_report_write_html(file, report));
    assert_int_equal(fclose(file), 0);
    assert_string_equal(page + bytes - strlen("</html>\n"), "</html>\n");
    /* The last resort, which these reports must not need. */
    assert_null(strstr(page, "\"details\":[]"));
    free(page);
    return bytes;
}

/* Of the character that takes most room in a page. */
static void fill_text(char *text, size_t size, size_t number)
{
    memset(text, '<', size - 1);
    text[size - 1] = '\0';
    text[snprintf(text, size, "%zu", number)] = '<';
}

static void make_names(struct mp_recording *recording)
{
    MAKE_ARRAY(recording->texts, NAME_COUNT);
    for (size_t i = 0; i < NAME_COUNT; i++) {
        char *name = malloc(MP_LARGEST_RECORD);
        fill_text(name, MP_LARGEST_RECORD, i);
        recording->texts.items[i] = name;
        origins[i] = (struct mp_origin){{name, name, UINT32_MAX, name}, name, name};
    }
    recording->path = recording->texts.items[1];
    recording->host = recording->command = recording->path;
    MAKE_ARRAY(recording->stacks, 1);
    MAKE_ARRAY(recording->modules, 1);
}

static void make_devices(struct mp_recording *recording, size_t count)
{
    struct mp_balance balance = {LONG_NUMBER, {0}};
    for (size_t row = 0; row < MP_ROWS; row++)
        balance.rows[row] = -(int64_t)LONG_NUMBER;
    for (size_t i = 0; i < count; i++) {
        struct mp_device_memory *memory = &recording->memory[i];
        recording->devices[i] = (struct mp_recorded_device){
            .is_present = true, .name = recording->host, .total_bytes = LONG_NUMBER};
        memory->peak = balance;
        memory->blocks_before_peak = ITEM_COUNT;
        MAKE_ARRAY(memory->timeline, MP_TIMELINE_POINTS);
        for (size_t point = 0; point < MP_TIMELINE_POINTS; point++)
            memory->timeline.items[point] = balance;
    }
}

static void make_events(struct mp_process_report *process, size_t device_count)
{
    struct mp_recording *recording = &process->recording;
    MAKE_ARRAY(recording->streams, ITEM_COUNT + 1);
    MAKE_ARRAY(recording->blocks, ITEM_COUNT);
    MAKE_ARRAY(recording->work, ITEM_COUNT);
    MAKE_ARRAY(recording->calls, ITEM_COUNT);
    MAKE_ARRAY(process->sites, ITEM_COUNT);
    process->block_sites = calloc(ITEM_COUNT, sizeof *process->block_sites);
    for (uint32_t i = 0; i < ITEM_COUNT; i++) {
        uint64_t start = LONG_NUMBER / ITEM_COUNT * i;
        uint64_t end = start + LONG_NUMBER;
        recording->streams.items[i + 1].number = UINT32_MAX - i;
        recording->blocks.items[i] = (struct mp_recorded_block){
            end, LONG_NUMBER, start, MP_NEVER, .device = (uint8_t)(i % device_count)};
        recording->work.items[i] =
            (struct mp_recorded_work){0, 0, start, end, .stream = i + 1, .name = i % NAME_COUNT};
        recording->calls.items[i] =
            (struct mp_recorded_call){start, end, .thread = i, .type = MP_RECORD_WAIT};
        process->block_sites[i] = i;
        process->sites.items[i] = (struct mp_site_summary){
            &origins[i % NAME_COUNT], .tag = recording->host, .allocations = end,
            .allocated_bytes = end,   .peak_bytes = end,      .leaked_bytes = end};
    }
}

static void make_stalls(struct mp_process_report *process)
{
    MAKE_ARRAY(process->stalls, MP_MOST_STALLS);
    for (uint32_t i = 0; i < MP_MOST_STALLS; i++) {
        struct mp_stall *stall = &process->stalls.items[i];
        struct mp_actor actor = {origins[i].library, i + 1, origins[i].library};
        uint64_t start = LONG_NUMBER + LONG_NUMBER / MP_MOST_STALLS * i;
        *stall = (struct mp_stall){start,           start + 1000000,  LONG_NUMBER, .thread = i,
                                   .kernel = actor, .blocker = actor, .cure = ""};
        for (size_t cause = 0; cause < MP_STALL_CAUSES; cause++)
            stall->parts[cause] = LONG_NUMBER;
    }
}

static void make_sentences(struct mp_report *report)
{
    fill_text(report->verdict.text, sizeof report->verdict.text, 0);
    for (size_t i = 0; i < MP_MOST_FINDINGS; i++) {
        struct mp_finding *finding = &report->findings[report->finding_count++];
        *finding = (struct mp_finding){.process = report->processes.count - 1, .origin = origins};
        fill_text(finding->text, sizeof finding->text, i);
        fill_text(finding->fix, sizeof finding->fix, i + 10);
    }
    MAKE_ARRAY(report->caveats, NAME_COUNT);
    for (size_t i = 0; i < NAME_COUNT; i++)
        fill_text(report->caveats.items[i].text, sizeof report->caveats.items[i].text, i + 20);
}

static void release_process(struct mp_process_report *process)
{
    mp_symbols_close(process->symbols);
    process->recording.path = NULL;
    mp_recording_release(&process->recording);
    free(process->sites.items);
    free(process->block_sites);
    free(process->stalls.items);
}

/* The processes share one recording. */
static void expect_worst_to_fit(size_t process_count, size_t device_count)
{
    struct mp_process_report process = {.recording.duration = 2 * LONG_NUMBER};
    make_names(&process.recording);
    make_devices(&process.recording, device_count);
    make_events(&process, device_count);
    make_stalls(&process);
    process.symbols = mp_symbols_open(&process.recording);
    for (size_t cause = 0; cause < MP_CAUSES; cause++)
        process.lost_nanoseconds[cause] = LONG_NUMBER;

    struct mp_report report = {0};
    MAKE_ARRAY(report.processes, process_count);
    for (size_t i = 0; i < process_count; i++) {
        report.processes.items[i] = process;
        report.processes.items[i].recording.host = origins[i % NAME_COUNT].library;
    }
    make_sentences(&report);
    assert_in_range(page_bytes(&report), MP_LARGEST_PAGE / 5, MP_LARGEST_PAGE);
    free(report.processes.items);
    free(report.caveats.items);
    release_process(&process);
}

static void the_worst_process_fits(void **state)
{
    (void)state;
    expect_worst_to_fit(1, 1);
    expect_worst_to_fit(1, 4);
}

static void the_worst_job_fits(void **state)
{
    (void)state;
    expect_worst_to_fit(1100, MP_MOST_DEVICES);
}

static void a_small_recording_makes_a_small_page(void **state)
{
    (void)state;
    struct mp_report report;
    sample_report((struct sample){0}, &report);
    assert_in_range(page_bytes(&report), 1, 100000);
    mp_report_release(&report);
}

static void a_failed_write_is_told(void **state)
{
    (void)state;
    struct mp_report report;
    empty_report(&report);
    FILE *file = fopen("/dev/full", "w");
    assert_false(mp_report_write_html(file, &report));
    (void)fclose(file);
    mp_report_release(&report);
}

static size_t allocation_count;
static size_t failing_allocation;

static void *fail_once(size_t bytes)
{
    return ++allocation_count == failing_allocation ? NULL : malloc(bytes);
}

/* A page with a cell missing would show every later number in the wrong column. */
static void a_failed_allocation_gives_no_page_or_the_right_one(void **state)
{
    (void)state;
    struct mp_report report;
    sample_report((struct sample){0}, &report);
    size_t whole = page_bytes(&report);
    json_set_alloc_funcs(fail_once, free);
    size_t failures = 0;
    while (allocation_count >= failing_allocation) {
        allocation_count = 0;
        failing_allocation += 3;
        char *page = NULL;
        size_t bytes = 0;
        FILE *file = open_memstream(&page, &bytes);
        bool is_written = mp_report_write_html(file, &report);
        assert_int_equal(fclose(file), 0);
        free(page);
        assert_int_equal(bytes, is_written ? whole : 0);
        failures += !is_written;
    }
    json_set_alloc_funcs(malloc, free);
    assert_true(failures > 100);
    mp_report_release(&report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worst_process_fits),
        cmocka_unit_test(the_worst_job_fits),
        cmocka_unit_test(a_small_recording_makes_a_small_page),
        cmocka_unit_test(a_failed_write_is_told),
        cmocka_unit_test(a_failed_allocation_gives_no_page_or_the_right_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
