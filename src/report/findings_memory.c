/* The findings that cost memory. */
#include "report/findings.h"

#define LEAST_WASTE (32 * MP_MIB)
#define LEAST_UNCACHED (256 * MP_KIB)
#define FEWEST_LEAKED_BLOCKS 16

static const struct mp_origin *origin_of(const struct mp_analysis *analysis, uint32_t stack)
{
    return mp_origin_of(analysis->process->symbols, stack);
}

/* Frameworks fail on purpose, empty their caches and try again, so only the last word counts. */
bool mp_find_out_of_memory(const struct mp_analysis *analysis, struct mp_finding *finding)
{
    const struct mp_recorded_call *calls = analysis->recording->calls.items;
    size_t count = analysis->recording->calls.count;
    while (count > 0 && calls[count - 1].type != MP_RECORD_ALLOCATION)
        count--;
    if (count == 0 || !(calls[count - 1].flags & MP_BLOCK_FAILED))
        return false;
    const struct mp_recorded_call *failed = &calls[count - 1];
    *finding = (struct mp_finding){.key = "out_of_memory",
                                   .bytes = failed->object,
                                   .origin = origin_of(analysis, failed->stack),
                                   .title = "The last allocation ran out of memory"};
    MP_WRITE(finding->text, "It asked for %s.", mp_size_format(failed->object).text);
    MP_WRITE(finding->fix,
             "Shrink the largest row or call site at the peak. `millpond replay --limit "
             "SIZE` on this recording says whether a pool would have fitted.");
    return true;
}

/* Pinned downloads that are quick have no stack, so the largest pinned site stands in. */
static uint32_t stack_of_pinned(const struct mp_analysis *analysis)
{
    const struct mp_site_summary *largest = NULL;
    for (size_t i = 0; i < analysis->process->sites.count; i++) {
        const struct mp_site_summary *site = &analysis->process->sites.items[i];
        if ((site->kind == MP_MEMORY_PINNED || site->kind == MP_MEMORY_MILLPOND_HOST) &&
            (!largest || site->allocated_bytes > largest->allocated_bytes))
            largest = site;
    }
    return largest ? largest->stack : 0;
}

bool mp_find_uncached_memory(const struct mp_analysis *analysis, struct mp_finding *finding)
{
    const struct mp_loss *reads = &analysis->uncached_reads;
    if (reads->bytes < LEAST_UNCACHED)
        return false;
    uint32_t stack = reads->worst_stack ? reads->worst_stack : stack_of_pinned(analysis);
    *finding = (struct mp_finding){.key = "uncached_memory",
                                   .bytes = reads->bytes,
                                   .is_estimate = true,
                                   .origin = origin_of(analysis, stack),
                                   .title = "Results land in uncached host memory"};
    MP_WRITE(finding->text,
             "%s put %s into write-combined memory, or into pinned memory on a board without I/O "
             "coherence. The CPU may read that 10 to 20 times slower than ordinary memory.",
             mp_noun_amount(reads->count, "download").text, mp_size_format(reads->bytes).text);
    MP_WRITE(finding->fix, "Download into memory from millpond_host_malloc with "
                           "MILLPOND_HOST_READ_WRITE. `millpond doctor` measures the difference.");
    return true;
}

static const struct mp_site_summary *site_with_most_blocks(const struct mp_process_report *process)
{
    const struct mp_site_summary *most = NULL;
    for (size_t i = 0; i < process->sites.count; i++) {
        const struct mp_site_summary *site = &process->sites.items[i];
        if (site->kind <= MP_MEMORY_PITCHED && (int)site->device == process->main_device &&
            site->peak_blocks > (most ? most->peak_blocks : 0))
            most = site;
    }
    return most;
}

bool mp_find_rounding(const struct mp_analysis *analysis, struct mp_finding *finding)
{
    const struct mp_site_summary *site = site_with_most_blocks(analysis->process);
    if (!site)
        return false;
    const int64_t *rows = analysis->recording->memory[site->device].peak.rows;
    if (rows[MP_ROW_ROUNDING] < (int64_t)LEAST_WASTE ||
        rows[MP_ROW_ROUNDING] < rows[MP_ROW_REQUESTED] / 4)
        return false;
    *finding = (struct mp_finding){.key = "rounding",
                                   .bytes = (uint64_t)rows[MP_ROW_ROUNDING],
                                   .origin = site->origin,
                                   .title = "Rounding wastes memory"};
    MP_WRITE(finding->text, "At the peak, requests for %s took %s more from the driver.",
             mp_size_format((uint64_t)rows[MP_ROW_REQUESTED]).text,
             mp_size_format(finding->bytes).text);
    MP_WRITE(finding->fix,
             "Use millpond_malloc%s, which rounds to 512 bytes and not to 2 MiB, or merge the "
             "buffers. `millpond cost SIZE...` shows what each size takes.",
             site->kind == MP_MEMORY_PITCHED ? "_pitch" : "");
    return true;
}

/* Many programs leave their buffers to the exit. A leak is what piles up between their steps. */
static bool piles_up(const struct mp_analysis *analysis, size_t site)
{
    uint64_t first = MP_NEVER;
    uint64_t last = 0;
    for (size_t i = 0; i < analysis->recording->blocks.count; i++) {
        const struct mp_recorded_block *block = &analysis->recording->blocks.items[i];
        if (analysis->process->block_sites[i] == site &&
            (block->died == MP_NEVER || block->was_abandoned)) {
            first = mp_min(first, block->born);
            last = mp_max(last, block->born);
        }
    }
    uint64_t steps = 0;
    for (size_t i = 0; i < analysis->recording->calls.count; i++) {
        const struct mp_recorded_call *call = &analysis->recording->calls.items[i];
        bool is_step = call->type == MP_RECORD_WAIT ||
                       (call->type == MP_RECORD_COPY && call->kind == MP_COPY_DOWNLOAD);
        steps += is_step && call->start > first && call->start < last;
    }
    for (size_t i = 0; i < analysis->recording->work.count; i++) {
        const struct mp_recorded_work *work = &analysis->recording->work.items[i];
        steps += work->kind == MP_WORK_KERNEL && work->start > first && work->start < last;
    }
    return steps >= FEWEST_LEAKED_BLOCKS / 2 &&
           mp_excess(last, first) >= analysis->active_nanoseconds / 2;
}

bool mp_find_leak(const struct mp_analysis *analysis, struct mp_finding *finding)
{
    const struct mp_site_summary *sites = analysis->process->sites.items;
    const struct mp_site_summary *worst = NULL;
    for (size_t i = 0; i < analysis->process->sites.count; i++) {
        if (sites[i].leaked_blocks >= FEWEST_LEAKED_BLOCKS &&
            sites[i].leaked_bytes >= (worst ? worst->leaked_bytes : LEAST_WASTE))
            worst = &sites[i];
    }
    if (!worst || !piles_up(analysis, (size_t)(worst - sites)))
        return false;
    *finding = (struct mp_finding){.key = "leak",
                                   .bytes = worst->leaked_bytes,
                                   .origin = worst->origin,
                                   .title = "Memory piles up and is never freed"};
    MP_WRITE(finding->text, "%s, %s in all, were allocated throughout the run and never freed.",
             mp_noun_amount(worst->leaked_blocks, "block").text,
             mp_size_format(worst->leaked_bytes).text);
    MP_WRITE(finding->fix, "Free each block once its last use has been queued.");
    return true;
}
