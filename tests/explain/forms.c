/* The text, JSON and Perfetto forms of a report whose judgements are filled in by hand. */
#include "support.h"

#include "report/diff.h"
#include "report/json.h"
#include "report/perfetto.h"
#include "report/text.h"
#include "report/text_lines.h"

#define MILLISECOND UINT64_C(1000000)
#define CURE "Make the stream non-blocking."

static struct mp_process_report process;
static struct mp_stall stalls[40];
static struct mp_report report;

static void load(struct builder *builder)
{
    finish_recording(builder);
    struct mp_problem problem;
    process = (struct mp_process_report){.stalls.items = stalls};
    assert_true(mp_recording_load(builder->path, &process.recording, &problem));
    process.symbols = mp_symbols_open(&process.recording);
    assert_true(mp_sites_gather(&process));
    report = (struct mp_report){.processes = {&process, 1, 1}, .verdict = {"All is well."}};
}

static void unload(void)
{
    free(process.sites.items);
    free(process.block_sites);
    mp_symbols_close(process.symbols);
    mp_recording_release(&process.recording);
}

/* With two streams, and two kernels that overlap on the second. */
static void load_plain(const char *name)
{
    struct builder builder;
    start_recording(&builder, (struct builder_options){.path = "a.mpr", .command = name}, name,
                    4000);
    builder_stream(&builder, 7, MP_STREAM_LEGACY);
    builder.stream = builder_stream(&builder, 13, MP_STREAM_BLOCKING);
    uint32_t kernel = builder_text(&builder, name);
    builder_work(&builder, MP_WORK_KERNEL, kernel, 0, 0, 1500, 4000);
    builder_work(&builder, MP_WORK_KERNEL, kernel, 0, 0, 2000, 5000);
    load(&builder);
}

static struct mp_stall *add_stall(const char *kernel, uint64_t blocked)
{
    struct mp_stall *stall = &stalls[process.stalls.count++];
    *stall = (struct mp_stall){
        .end = blocked + MILLISECOND / 5,
        .nanoseconds = blocked + MILLISECOND / 5,
        .parts = {[MP_CAUSE_OWN_RUN] = MILLISECOND / 5, [MP_CAUSE_LEGACY_STREAM] = blocked},
        .cause = MP_CAUSE_LEGACY_STREAM,
        .kernel = {kernel, 2, ""},
        .blocker = {"convolve", 1, "libtvm.so"},
        .cure = CURE};
    process.stall_count++;
    process.lost_nanoseconds[MP_CAUSE_LEGACY_STREAM] += blocked;
    return stall;
}

static char *written(bool (*writer)(FILE *, const struct mp_report *))
{
    FILE *file = fopen("form", "w");
    assert_true(file && writer(file, &report) && fclose(file) == 0);
    return read_file("form");
}

static void amounts_are_human(void **state)
{
    (void)state;
    assert_string_equal(mp_time_amount(999).text, "999 ns");
    assert_string_equal(mp_time_amount(999999).text, "1.00 ms");
    assert_string_equal(mp_time_amount(20140000).text, "20.1 ms");
    assert_string_equal(mp_time_amount(750000 * MILLISECOND).text, "12.5 min");
    assert_string_equal(mp_time_amount(UINT64_MAX).text, "5124096 h");
    assert_string_equal(mp_noun_amount(1234567, "block").text, "1,234,567 blocks");
    assert_string_equal(mp_signed_size_amount(INT64_MIN).text, "-8 EiB");
    struct mp_place place = {"a::very::long::name::of::a::function::in::a::namespace", "/x/y.cu",
                             12, "app"};
    assert_string_equal(mp_place_phrase(&place, "t", 50).text,
                        "a::very::long::name::of::a::func... at y.cu:12 [t]");
}

static void empty_sections_take_no_room(void **state)
{
    (void)state;
    load_plain("weights");
    const char *text = written(mp_report_write_text);
    assert_fits(text, 12);
    assert_contains(text, "0.0 MiB  Requested (3.9 KiB)\n  +       2.0 MiB  Rounding\n");
    assert_contains(text, "=     502.0 MiB  What the driver shows");
    assert_contains(text, "[weights], never freed");
    assert_int_equal(count_of(text, "ever freed"), 1);
    assert_contains(text, "Findings: none.");
    unload();
}

/* Of a line such as "  +   1,024.5 MiB". */
static int64_t shown_tenths(const char *line)
{
    int64_t tenths = 0;
    for (const char *digit = line; *digit != 'M'; digit++)
        tenths = *digit >= '0' && *digit <= '9' ? tenths * 10 + (*digit - '0') : tenths;
    return line[2] == '-' ? -tenths : tenths;
}

static void rounded_rows_add_up(void **state)
{
    (void)state;
    load_plain("weights");
    int64_t *rows = process.recording.memory[0].peak.rows;
    for (int round = 0; round < 200; round++) {
        int64_t total = 0;
        for (size_t row = 0; row < MP_ROWS; row++) {
            rows[row] = random() >> random() % 20;
            rows[row] *= row == MP_ROW_UNEXPLAINED && rows[row] < total ? -1 : 1;
            total += rows[row];
        }
        const char *line = strchr(strstr(written(mp_report_write_text), "Memory at"), '\n') + 1;
        int64_t sum = 0;
        for (; line[2] != '='; line = strchr(line, '\n') + 1)
            sum += shown_tenths(line);
        assert_int_equal(sum, shown_tenths(line));
        assert_int_equal(sum, ((uint64_t)total * 10 + MP_MIB / 2) / MP_MIB);
    }
    unload();
}

static void each_sort_of_wait_and_each_cure_is_said_once(void **state)
{
    (void)state;
    load_plain("weights");
    add_stall("scale", 10 * MILLISECOND);
    add_stall("scale", 20 * MILLISECOND);
    add_stall("blur", 5 * MILLISECOND)->is_estimate = true;
    add_stall("train", 90 * MILLISECOND)->is_ordinary = true;
    const char *text = written(mp_report_write_text);
    assert_contains(text, "20.2 ms  for scale on stream 13 (longest of 2)");
    assert_contains(text, "Parts: the legacy default stream 20.0 ms, the kernel's own run 200 us");
    assert_contains(text, "Estimated parts: the legacy default stream 5.00 ms");
    assert_contains(text, "Behind convolve on the default stream, from libtvm.so");
    assert_int_equal(count_of(text, "scale"), 1);
    assert_int_equal(count_of(text, CURE), 1);
    assert_lacks(text, "train");

    report.findings[report.finding_count++] = (struct mp_finding){.key = "k", .fix = CURE};
    assert_int_equal(count_of(written(mp_report_write_text), CURE), 1);
    unload();
}

static void load_crowded(void)
{
    struct builder builder;
    start_recording(&builder, (struct builder_options){.path = "a.mpr"}, "first", MP_GIB);
    builder_stream(&builder, 7, MP_STREAM_LEGACY);
    builder_stream(&builder, 13, MP_STREAM_BLOCKING);
    for (uint64_t i = 0; i < 1500; i++) {
        builder.tag = builder_text(&builder, mp_count_amount(i).text);
        builder_allocate(&builder, MP_MEMORY_PLAIN, (2 + i) * MP_GIB, 2 * MP_MIB);
    }
    load(&builder);
    static struct mp_amount kernels[COUNT(stalls)];
    for (size_t i = 0; i < COUNT(stalls); i++) {
        kernels[i] = mp_noun_amount(i, "kernel");
        add_stall(kernels[i].text, (i + 1) * MILLISECOND);
    }
    for (; report.finding_count < MP_MOST_FINDINGS; report.finding_count++) {
        struct mp_finding *finding = &report.findings[report.finding_count];
        *finding = (struct mp_finding){.key = "k", .title = "A title", .fix = "Mend it."};
        memset(finding->text, 'w', 150);
    }
}

static void a_crowded_report_fits_a_screen(void **state)
{
    (void)state;
    load_crowded();
    static struct mp_process_report ranks[1000];
    for (size_t i = 0; i < COUNT(ranks); i++) {
        ranks[i] = process;
        ranks[i].recording.rank = (int32_t)i;
    }
    ranks[700].lost_nanoseconds[MP_CAUSE_ALLOCATING] = 9000 * MILLISECOND;
    ranks[900].recording.memory[0].peak.rows[MP_ROW_REQUESTED] *= 2;
    report.processes.items = ranks;
    report.processes.count = COUNT(ranks);
    report.main_process = 42;
    const char *text = written(mp_report_write_text);
    assert_fits(text, 45);
    assert_contains(text, "\nrank 42 ");
    assert_contains(text, "\nrank 700 ");
    assert_contains(text, "\nrank 900 ");
    assert_contains(text, "for 39 kernels");
    assert_contains(text, "from 1,501 call sites");
    unload();
}

static void json_bounds_sites_but_not_totals(void **state)
{
    (void)state;
    load_crowded();
    json_t *first = value_at(parse_json(written(mp_report_write_json)), "processes/0");
    assert_int_equal(json_array_size(value_at(first, "sites")), 1000);
    assert_integer_at(first, "site_count", 1501);
    assert_integer_at(first, "leaked_bytes", MP_GIB + 3000 * MP_MIB);
    assert_int_equal(json_array_size(value_at(first, "stalls")), COUNT(stalls));
    assert_string_at(first, "stalls/0/cause", "legacy_stream");
    assert_integer_at(first, "stalls/0/blocker/stream", 7);
    assert_true(json_real_value(value_at(first, "stalls/0/parts/own_run_seconds")) == 0.0002);
    unload();
}

static void names_stay_text(void **state)
{
    (void)state;
    load_plain(AWKWARD);
    add_stall(AWKWARD, MILLISECOND)->blocker.library = AWKWARD;
    snprintf(report.verdict.text, sizeof report.verdict.text, "%s", AWKWARD);
    memset(report.verdict.text + strlen(AWKWARD), '\x1b', 300);
    const char *text = written(mp_report_write_text);
    assert_fits(text, 45);
    assert_contains(text, "for " AWKWARD_SHOWN " on stream");

    json_t *root = parse_json(written(mp_report_write_json));
    assert_string_at(root, "processes/0/command", AWKWARD_IN_JSON);
    assert_string_at(root, "processes/0/sites/0/tag", AWKWARD_IN_JSON);
    assert_string_at(root, "processes/0/stalls/0/blocker/library", AWKWARD_IN_JSON);
    json_t *events = value_at(parse_json(written(mp_report_write_perfetto)), "traceEvents");
    assert_string_at(json_array_get(events, json_array_size(events) - 1), "name", AWKWARD_IN_JSON);
    unload();
}

static json_t *nth_event(json_t *events, const char *name, size_t skipped)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (strcmp(json_string_value(value_at(event, "name")), name) == 0 && skipped-- == 0)
            return event;
    }
    fail_msg("too few events are named %s", name);
    return NULL;
}

static void a_trace_has_calls_work_stalls_and_memory(void **state)
{
    (void)state;
    load_plain("scale");
    add_stall("scale", MILLISECOND);
    json_t *events = value_at(parse_json(written(mp_report_write_perfetto)), "traceEvents");
    assert_integer_at(nth_event(events, "allocate", 0), "args/bytes", 4000);
    assert_string_at(nth_event(events, "The legacy default stream", 0), "args/blocker", "convolve");
    assert_string_at(nth_event(events, "Device 0", 0), "ph", "C");
    json_t *first = nth_event(events, "scale", 0);
    assert_true(json_real_value(value_at(first, "ts")) == 1.5);
    assert_true(json_real_value(value_at(first, "dur")) == 2.5);
    assert_false(
        json_equal(value_at(first, "tid"), value_at(nth_event(events, "scale", 1), "tid")));
    unload();
}

static void a_diff_matches_sites_and_findings_across_a_rebuild(void **state)
{
    (void)state;
    const struct mp_origin origins[] = {{.place = {"load", "/old/a.cu", 10, "app"}},
                                        {.place = {"load", "/new/a.cu", 14, "app"}},
                                        {.place = {"libx.so+0x10", "", 0, "libx.so"}},
                                        {.place = {"libx.so+0x90", "", 0, "libx.so"}}};
    static struct mp_process_report sides[MP_SIDES];
    static struct mp_report reports[MP_SIDES];
    struct mp_site_summary sites[MP_SIDES][2];
    for (size_t side = 0; side < MP_SIDES; side++) {
        sites[side][0] =
            (struct mp_site_summary){&origins[side], .tag = "", .peak_bytes = 5 + side};
        sites[side][1] = (struct mp_site_summary){&origins[2 + side], .tag = "", .peak_bytes = 9};
        sides[side] =
            (struct mp_process_report){.recording.path = "a", .sites = {sites[side], 2, 2}};
        reports[side] = (struct mp_report){
            .processes = {&sides[side], 1, 1},
            .findings = {{.key = "loop", .origin = &origins[side], .title = "Stays"},
                         {.key = side == MP_BEFORE ? "old" : "new", .title = "Moves"}},
            .finding_count = 2};
    }
    struct mp_diff diff;
    assert_true(mp_diff_make(&reports[MP_BEFORE], &reports[MP_AFTER], &diff));
    assert_int_equal(diff.sites.count, 1);
    FILE *file = fopen("form", "w");
    assert_true(file && mp_diff_write_text(file, &diff) && fclose(file) == 0);
    const char *text = read_file("form");
    assert_contains(text, "  load at a.cu  ");
    assert_contains(text,
                    "5 B          6 B          +1 B\nFinding gone: Moves\nNew finding: Moves");
    assert_lacks(text, "Stays");
    mp_diff_release(&diff);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(amounts_are_human),
        TEST(empty_sections_take_no_room),
        TEST(rounded_rows_add_up),
        TEST(each_sort_of_wait_and_each_cure_is_said_once),
        TEST(a_crowded_report_fits_a_screen),
        TEST(json_bounds_sites_but_not_totals),
        TEST(names_stay_text),
        TEST(a_trace_has_calls_work_stalls_and_memory),
        TEST(a_diff_matches_sites_and_findings_across_a_rebuild),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
