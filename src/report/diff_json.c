/* A diff for programs. The keys are a public interface: add, but never rename. */
#include "report/diff.h"

#include "report/json.h"

#define MOST_SITES 1000

static json_t *pair_value(json_t *before, json_t *after)
{
    json_t *value = json_object();
    mp_json_put(&value, "before", "", before);
    mp_json_put(&value, "after", "", after);
    return value;
}

static json_t *counts_value(uint64_t before, uint64_t after)
{
    return pair_value(mp_json_of_count(before), mp_json_of_count(after));
}

static json_t *seconds_value(uint64_t before, uint64_t after)
{
    return pair_value(mp_json_of_seconds(before), mp_json_of_seconds(after));
}

static void put_memory(json_t **value, const struct mp_process_report *before,
                       const struct mp_process_report *after)
{
    struct mp_balance first = mp_main_peak(before);
    struct mp_balance second = mp_main_peak(after);
    json_t *peak = json_object();
    for (size_t row = 0; row < MP_ROWS; row++)
        mp_json_put(&peak, mp_row_terms[row].key, "_bytes",
                    pair_value(json_integer(first.rows[row]), json_integer(second.rows[row])));
    mp_json_put(
        value, "used", "_bytes",
        pair_value(json_integer(mp_shown_bytes(&first)), json_integer(mp_shown_bytes(&second))));
    mp_json_put(value, "peak", "", peak);
    mp_json_put(value, "peak_host", "_bytes",
                counts_value(before->recording.peak_host_bytes, after->recording.peak_host_bytes));
    mp_json_put(
        value, "peak_managed", "_bytes",
        counts_value(before->recording.peak_managed_bytes, after->recording.peak_managed_bytes));
}

static json_t *lost_value(const uint64_t *before, const uint64_t *after)
{
    json_t *value = json_object();
    for (size_t cause = 0; cause < MP_CAUSES; cause++)
        mp_json_put(&value, mp_cause_terms[cause].key, "_seconds",
                    seconds_value(before[cause], after[cause]));
    return value;
}

static json_t *site_value(const struct mp_site_change *site)
{
    json_t *value = json_object();
    mp_json_put(&value, "function", "", mp_json_of_text(site->function));
    mp_json_put(&value, "file", "", mp_json_of_name(site->file));
    mp_json_put(&value, "tag", "", mp_json_of_name(site->tag));
    mp_json_put(&value, "kind", "", json_string(mp_memory_terms[site->kind].key));
    mp_json_put(&value, "allocations", "",
                counts_value(site->allocations[MP_BEFORE], site->allocations[MP_AFTER]));
    mp_json_put(&value, "peak", "_bytes",
                counts_value(site->peak_bytes[MP_BEFORE], site->peak_bytes[MP_AFTER]));
    mp_json_put(&value, "leaked", "_bytes",
                counts_value(site->leaked_bytes[MP_BEFORE], site->leaked_bytes[MP_AFTER]));
    mp_json_put(&value, "call", "_seconds",
                seconds_value(site->nanoseconds[MP_BEFORE], site->nanoseconds[MP_AFTER]));
    return value;
}

static json_t *sites_value(const struct mp_diff *diff)
{
    json_t *list = json_array();
    for (size_t i = 0; i < diff->sites.count && i < MOST_SITES; i++)
        mp_json_append(&list, site_value(&diff->sites.items[i]));
    return list;
}

static json_t *findings_value(const struct mp_diff *diff, enum mp_side side)
{
    const struct mp_report *report = diff->reports[side];
    json_t *list = json_array();
    for (size_t i = 0; i < report->finding_count; i++) {
        if (mp_diff_is_only_in(diff, side, &report->findings[i]))
            mp_json_append(&list, mp_json_of_finding(&report->findings[i]));
    }
    return list;
}

bool mp_diff_write_json(FILE *file, const struct mp_diff *diff)
{
    const struct mp_process_report *before = diff->processes[MP_BEFORE];
    const struct mp_process_report *after = diff->processes[MP_AFTER];
    json_t *value = json_object();
    mp_json_put(&value, "recording", "",
                pair_value(mp_json_of_text(before->recording.path),
                           mp_json_of_text(after->recording.path)));
    mp_json_put(&value, "duration", "_seconds",
                seconds_value(before->recording.duration, after->recording.duration));
    put_memory(&value, before, after);
    mp_json_put(&value, "lost", "", lost_value(before->lost_nanoseconds, after->lost_nanoseconds));
    mp_json_put(&value, "site_count", "", mp_json_of_count(diff->sites.count));
    mp_json_put(&value, "sites", "", sites_value(diff));
    mp_json_put(&value, "gone_findings", "", findings_value(diff, MP_BEFORE));
    mp_json_put(&value, "new_findings", "", findings_value(diff, MP_AFTER));
    return mp_json_write(file, value, 0) && fputc('\n', file) != EOF;
}
