#include "report/report.h"

#include "report/analysis.h"

#include <stdlib.h>

/* Enough for 16 threads that each wait through all the work, and a second at most. */
#define STEPS_PER_WORK 16
#define LEAST_STEPS 20000000

static bool load(const char *path, struct mp_recording *recording, struct mp_problem *problem)
{
    struct mp_problem cause = {0};
    if (mp_recording_load(path, recording, &cause))
        return true;
    return mp_problem_set(problem, 0, "%s: %s", path, cause.cause);
}

static int compare_processes(const void *a, const void *b)
{
    const struct mp_recording *left = &((const struct mp_process_report *)a)->recording;
    const struct mp_recording *right = &((const struct mp_process_report *)b)->recording;
    if (left->rank != right->rank)
        return (uint32_t)left->rank < (uint32_t)right->rank ? -1 : 1;
    int order = strcmp(left->host, right->host);
    return order ? order : (left->pid > right->pid) - (left->pid < right->pid);
}

/* A launcher may start the driver only to count the devices. */
static bool is_bystander(const struct mp_recording *recording)
{
    return recording->calls.count == 0 && recording->rank < 0 &&
           recording->ending == MP_ENDED_AT_EXIT;
}

static bool load_all(char *const *paths, size_t count, struct mp_report *report,
                     struct mp_problem *problem)
{
    report->processes.items = calloc(count, sizeof *report->processes.items);
    if (!report->processes.items)
        return mp_problem_set_no_memory(problem);
    report->processes.capacity = count;
    for (size_t i = 0; i < count; i++) {
        struct mp_recording *recording =
            &report->processes.items[report->processes.count].recording;
        if (!load(paths[i], recording, problem))
            return false;
        if (is_bystander(recording) && (report->processes.count > 0 || i + 1 < count))
            mp_recording_release(recording);
        else
            report->processes.count++;
    }
    qsort(report->processes.items, report->processes.count, sizeof *report->processes.items,
          compare_processes);
    return true;
}

static uint64_t own_bytes(const struct mp_balance *balance)
{
    uint64_t bytes = 0;
    for (enum mp_row row = 0; row <= MP_ROW_CONTEXT; row++)
        bytes += (uint64_t)balance->rows[row];
    return bytes;
}

static void summarise(struct mp_process_report *process)
{
    const struct mp_recording *recording = &process->recording;
    uint64_t most_bytes = 0;
    process->main_device = -1;
    for (int device = 0; device < MP_MOST_DEVICES; device++) {
        if (own_bytes(&recording->memory[device].peak) > most_bytes) {
            most_bytes = own_bytes(&recording->memory[device].peak);
            process->main_device = device;
        }
    }
    for (size_t i = 0; i < recording->work.count; i++)
        process->kernel_count += recording->work.items[i].kind == MP_WORK_KERNEL;
}

static bool analyse(struct mp_report *report, size_t index)
{
    struct mp_process_report *process = &report->processes.items[index];
    const struct mp_recording *recording = &process->recording;
    struct mp_analysis analysis = {
        .process = process,
        .recording = recording,
        .walker = {&analysis.schedule, LEAST_STEPS + STEPS_PER_WORK * recording->work.count},
        .kernels = calloc(recording->texts.count, sizeof *analysis.kernels)};
    summarise(process);
    process->symbols = mp_symbols_open(recording);
    bool has_memory = analysis.kernels && process->symbols && mp_sites_gather(process) &&
                      mp_schedule_make(&analysis.schedule, recording) &&
                      mp_stalls_find(&analysis) && mp_losses_count(&analysis);
    if (has_memory)
        mp_findings_offer(&analysis, report, index);
    mp_schedule_release(&analysis.schedule);
    free(analysis.kernels);
    return has_memory;
}

/* The one with the dearest finding, or else with most memory. */
static size_t main_process_of(const struct mp_report *report)
{
    if (report->finding_count > 0)
        return report->findings[0].process;
    size_t largest = 0;
    for (size_t i = 0; i < report->processes.count; i++) {
        struct mp_balance peak = mp_main_peak(&report->processes.items[i]);
        struct mp_balance highest = mp_main_peak(&report->processes.items[largest]);
        largest = own_bytes(&peak) > own_bytes(&highest) ? i : largest;
    }
    return largest;
}

bool mp_report_make(char *const *paths, size_t count, struct mp_report *report,
                    struct mp_problem *problem)
{
    *report = (struct mp_report){0};
    bool is_loaded = load_all(paths, count, report, problem);
    bool is_made = is_loaded;
    for (size_t i = 0; i < report->processes.count && is_made; i++)
        is_made = analyse(report, i);
    if (is_made && mp_caveats_gather(report)) {
        report->main_process = main_process_of(report);
        mp_verdict_write(report);
        return true;
    }
    mp_report_release(report);
    return is_loaded && mp_problem_set_no_memory(problem);
}

void mp_report_release(struct mp_report *report)
{
    for (size_t i = 0; i < report->processes.count; i++) {
        struct mp_process_report *process = &report->processes.items[i];
        free(process->sites.items);
        free(process->block_sites);
        free(process->stalls.items);
        if (process->symbols)
            mp_symbols_close(process->symbols);
        mp_recording_release(&process->recording);
    }
    free(report->processes.items);
    free(report->caveats.items);
    *report = (struct mp_report){0};
}
