#include "support.h"

struct builder builder;
struct mp_report report;
const struct mp_process_report *process;

void report_on(const char *path)
{
    struct mp_problem problem = {0};
    mp_report_release(&report);
    if (!mp_report_make((char *[]){(char *)path}, 1, &report, &problem))
        fail_msg("%s", problem.cause);
    process = &report.processes.items[0];
    for (size_t i = 0; i < process->stalls.count; i++) {
        uint64_t sum = 0;
        for (size_t cause = 0; cause < MP_STALL_CAUSES; cause++)
            sum += process->stalls.items[i].parts[cause];
        assert_int_equal(sum, process->stalls.items[i].nanoseconds);
    }
}

void report_on_built(void)
{
    builder_end(&builder, MP_END_EXIT);
    report_on(builder_close(&builder));
    builder_remove(&builder);
}

void build(void)
{
    builder_open(&builder, (struct builder_options){.recorder = MP_RECORDER_EXPLAIN});
    builder_device(&builder, "GPU", 80 * MP_GIB, 0);
    builder_note(&builder, MP_NOTE_TRACING, "CUPTI");
    builder_stream(&builder, 1, MP_STREAM_LEGACY);
    builder_stream(&builder, 2, MP_STREAM_BLOCKING);
    for (uint32_t stream = 3; stream <= 5; stream++)
        builder_stream(&builder, stream, MP_STREAM_NON_BLOCKING);
}

int tear_down(void **state)
{
    (void)state;
    mp_report_release(&report);
    return 0;
}

/* A recording has each text once. */
static uint32_t text_of(const char *name)
{
    static struct {
        char name[32];
        uint32_t number;
    } known[16];
    static char path[sizeof builder.path];
    if (strcmp(path, builder.path) != 0)
        memset(known, 0, sizeof known);
    memcpy(path, builder.path, sizeof path);
    size_t i = 0;
    while (known[i].number && strcmp(known[i].name, name) != 0)
        i++;
    if (!known[i].number)
        known[i].number = builder_text(&builder, name);
    snprintf(known[i].name, sizeof known[i].name, "%s", name);
    return known[i].number;
}

void kernel(const char *name, uint32_t stream, uint64_t queued, uint64_t start, uint64_t end)
{
    builder.stream = stream;
    builder_work(&builder, MP_WORK_KERNEL, text_of(name), queued, start, start, end);
}

void call_on(uint32_t stream, uint64_t start, uint64_t end)
{
    builder.stream = stream;
    builder.now = start;
    builder.call_time = end - start;
}

void assert_findings(const char *keys)
{
    char found[200] = "";
    for (size_t i = 0; i < report.finding_count; i++) {
        size_t length = strlen(found);
        snprintf(found + length, sizeof found - length, "%s%s", i ? " " : "",
                 report.findings[i].key);
        assert_true(*report.findings[i].text && *report.findings[i].fix &&
                    report.findings[i].origin);
    }
    assert_string_equal(found, keys);
}
