/* One process at a time is built and written, so that a job of many ranks needs no more memory. */
#include "report/json.h"

#define MOST_SITES 1000

static json_t *place_value(const struct mp_origin *origin)
{
    if (!origin)
        return json_null();
    const struct mp_place *place = &origin->place;
    json_t *value = json_object();
    mp_json_put(&value, "function", "", mp_json_of_text(place->function));
    mp_json_put(&value, "file", "", mp_json_of_name(place->file));
    mp_json_put(&value, "line", "", place->line > 0 ? json_integer(place->line) : json_null());
    mp_json_put(&value, "module", "", mp_json_of_name(place->module));
    return value;
}

json_t *mp_json_of_finding(const struct mp_finding *finding)
{
    json_t *value = json_object();
    mp_json_put(&value, "key", "", mp_json_of_text(finding->key));
    mp_json_put(&value, "process", "", mp_json_of_count(finding->process));
    mp_json_put(&value, "title", "", mp_json_of_text(finding->title));
    mp_json_put(&value, "cost", "_seconds", mp_json_of_seconds(finding->nanoseconds));
    mp_json_put(&value, "cost", "_bytes", mp_json_of_count(finding->bytes));
    mp_json_put(&value, "estimate", "", json_boolean(finding->is_estimate));
    mp_json_put(&value, "place", "", place_value(finding->origin));
    mp_json_put(&value, "text", "", mp_json_of_text(finding->text));
    mp_json_put(&value, "fix", "", mp_json_of_text(finding->fix));
    return value;
}

static json_t *peak_value(const struct mp_balance *peak)
{
    json_t *value = json_object();
    for (size_t row = 0; row < MP_ROWS; row++)
        mp_json_put(&value, mp_row_terms[row].key, "_bytes", json_integer(peak->rows[row]));
    return value;
}

static json_t *device_value(const struct mp_recording *recording, int device)
{
    const struct mp_device_memory *memory = &recording->memory[device];
    json_t *value = json_object();
    mp_json_put(&value, "device", "", json_integer(device));
    mp_json_put(&value, "name", "", mp_json_of_name(recording->devices[device].name));
    mp_json_put(&value, "total", "_bytes",
                mp_json_of_count(recording->devices[device].total_bytes));
    mp_json_put(&value, "peak_at", "_seconds", mp_json_of_seconds(memory->peak.time));
    mp_json_put(&value, "used", "_bytes", json_integer(mp_shown_bytes(&memory->peak)));
    mp_json_put(&value, "peak", "", peak_value(&memory->peak));
    mp_json_put(&value, "measured", "", json_boolean(memory->is_measured));
    mp_json_put(&value, "other_processes_known", "", json_boolean(memory->knows_others));
    return value;
}

static json_t *devices_value(const struct mp_recording *recording)
{
    json_t *list = json_array();
    for (int device = 0; device < MP_MOST_DEVICES; device++) {
        if (recording->devices[device].is_present || recording->memory[device].timeline.count > 0)
            mp_json_append(&list, device_value(recording, device));
    }
    return list;
}

static json_t *site_value(const struct mp_site_summary *site)
{
    json_t *value = json_object();
    mp_json_put(&value, "place", "", place_value(site->origin));
    mp_json_put(&value, "tag", "", mp_json_of_name(site->tag));
    mp_json_put(&value, "kind", "", json_string(mp_memory_terms[site->kind].key));
    mp_json_put(&value, "device", "", json_integer(site->device));
    mp_json_put(&value, "allocations", "", mp_json_of_count(site->allocations));
    mp_json_put(&value, "allocated", "_bytes", mp_json_of_count(site->allocated_bytes));
    mp_json_put(&value, "peak", "_bytes", mp_json_of_count(site->peak_bytes));
    mp_json_put(&value, "peak", "_blocks", mp_json_of_count(site->peak_blocks));
    mp_json_put(&value, "leaked", "_bytes", mp_json_of_count(site->leaked_bytes));
    mp_json_put(&value, "leaked", "_blocks", mp_json_of_count(site->leaked_blocks));
    mp_json_put(&value, "call", "_seconds", mp_json_of_seconds(site->nanoseconds));
    return value;
}

/* The total of leaks is of all sites, since the list may be cut. */
static void put_sites(json_t **value, const struct mp_process_report *process)
{
    json_t *list = json_array();
    uint64_t leaked_bytes = 0;
    for (size_t i = 0; i < process->sites.count; i++) {
        leaked_bytes += process->sites.items[i].leaked_bytes;
        if (i < MOST_SITES)
            mp_json_append(&list, site_value(&process->sites.items[i]));
    }
    mp_json_put(value, "leaked", "_bytes", mp_json_of_count(leaked_bytes));
    mp_json_put(value, "site_count", "", mp_json_of_count(process->sites.count));
    mp_json_put(value, "sites", "", list);
}

static json_t *causes_value(const uint64_t *nanoseconds, size_t count)
{
    json_t *value = json_object();
    for (size_t cause = 0; cause < count; cause++)
        mp_json_put(&value, mp_cause_terms[cause].key, "_seconds",
                    mp_json_of_seconds(nanoseconds[cause]));
    return value;
}

static json_t *actor_value(const struct mp_recording *recording, const struct mp_actor *actor)
{
    if (!*actor->name && actor->stream == 0)
        return json_null();
    json_t *value = json_object();
    mp_json_put(&value, "name", "", mp_json_of_name(actor->name));
    mp_json_put(&value, "stream", "",
                actor->stream > 0 ? json_integer(recording->streams.items[actor->stream].number)
                                  : json_null());
    mp_json_put(&value, "library", "", mp_json_of_name(actor->library));
    return value;
}

static json_t *stall_value(const struct mp_process_report *process, const struct mp_stall *stall)
{
    const struct mp_origin *origin =
        stall->stack > 0 ? mp_origin_of(process->symbols, stall->stack) : NULL;
    json_t *value = json_object();
    mp_json_put(&value, "start", "_seconds", mp_json_of_seconds(stall->start));
    mp_json_put(&value, "end", "_seconds", mp_json_of_seconds(stall->end));
    mp_json_put(&value, "wait", "_seconds", mp_json_of_seconds(stall->nanoseconds));
    mp_json_put(&value, "thread", "", json_integer(stall->thread));
    mp_json_put(&value, "place", "", place_value(origin));
    mp_json_put(&value, "cause", "", json_string(mp_cause_terms[stall->cause].key));
    mp_json_put(&value, "estimate", "", json_boolean(stall->is_estimate));
    mp_json_put(&value, "ordinary", "", json_boolean(stall->is_ordinary));
    mp_json_put(&value, "parts", "", causes_value(stall->parts, MP_STALL_CAUSES));
    mp_json_put(&value, "kernel", "", actor_value(&process->recording, &stall->kernel));
    mp_json_put(&value, "blocker", "", actor_value(&process->recording, &stall->blocker));
    mp_json_put(&value, "cure", "", mp_json_of_name(stall->cure));
    return value;
}

static void put_time(json_t **value, const struct mp_process_report *process)
{
    json_t *list = json_array();
    for (size_t i = 0; i < process->stalls.count; i++)
        mp_json_append(&list, stall_value(process, &process->stalls.items[i]));
    mp_json_put(value, "kernel_count", "",
                process->recording.has_tracing ? mp_json_of_count(process->kernel_count)
                                               : json_null());
    mp_json_put(value, "lost", "", causes_value(process->lost_nanoseconds, MP_CAUSES));
    mp_json_put(value, "stall_count", "", mp_json_of_count(process->stall_count));
    mp_json_put(value, "stalls", "", list);
}

static json_t *index_value(int index)
{
    return index < 0 ? json_null() : json_integer(index);
}

static json_t *process_value(const struct mp_process_report *process)
{
    static const char *const endings[] = {
        [MP_ENDED_AT_EXIT] = "exit",
        [MP_ENDED_BY_DURATION] = "duration",
        [MP_ENDED_EARLY] = "early",
        [MP_ENDED_AT_DAMAGE] = "damage",
    };
    const struct mp_recording *recording = &process->recording;
    json_t *value = json_object();
    mp_json_put(&value, "recording", "", mp_json_of_text(recording->path));
    mp_json_put(&value, "command", "", mp_json_of_text(recording->command));
    mp_json_put(&value, "host", "", mp_json_of_text(recording->host));
    mp_json_put(&value, "pid", "", json_integer(recording->pid));
    mp_json_put(&value, "rank", "", index_value(recording->rank));
    mp_json_put(&value, "duration", "_seconds", mp_json_of_seconds(recording->duration));
    mp_json_put(&value, "ending", "", json_string(endings[recording->ending]));
    mp_json_put(&value, "main_device", "", index_value(process->main_device));
    mp_json_put(&value, "devices", "", devices_value(recording));
    mp_json_put(&value, "peak_host", "_bytes", mp_json_of_count(recording->peak_host_bytes));
    mp_json_put(&value, "peak_managed", "_bytes", mp_json_of_count(recording->peak_managed_bytes));
    put_sites(&value, process);
    put_time(&value, process);
    return value;
}

static json_t *findings_value(const struct mp_report *report)
{
    json_t *list = json_array();
    for (size_t i = 0; i < report->finding_count; i++)
        mp_json_append(&list, mp_json_of_finding(&report->findings[i]));
    return list;
}

static json_t *caveats_value(const struct mp_report *report)
{
    json_t *list = json_array();
    for (size_t i = 0; i < report->caveats.count; i++)
        mp_json_append(&list, mp_json_of_text(report->caveats.items[i].text));
    return list;
}

static bool write_after(FILE *file, const char *start, json_t *value, int depth)
{
    fputs(start, file);
    return mp_json_write(file, value, depth);
}

bool mp_report_write_json(FILE *file, const struct mp_report *report)
{
    if (!write_after(file, "{\n  \"verdict\": ", mp_json_of_text(report->verdict.text), 1) ||
        !write_after(file, ",\n  \"findings\": ", findings_value(report), 1) ||
        !write_after(file, ",\n  \"caveats\": ", caveats_value(report), 1))
        return false;
    fprintf(file, ",\n  \"main_process\": %zu,\n  \"processes\": [", report->main_process);
    for (size_t i = 0; i < report->processes.count; i++) {
        if (!write_after(file, i > 0 ? ",\n    " : "\n    ",
                         process_value(&report->processes.items[i]), 2))
            return false;
    }
    fputs("\n  ]\n}\n", file);
    return !ferror(file);
}
