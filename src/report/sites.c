/*
 * Sums blocks and calls by site. Each stack is resolved once, and each block takes constant time.
 */
#include "report/report.h"

#include "os/size.h"
#include "trace/array.h"
#include "trace/map.h"
#include "trace/names.h"

/* Sums stop here, so that a damaged file cannot overflow them or those made from them. */
#define MOST_SUM ((uint64_t)1 << 62)

/* Everything is numbered from 1, and 0 is not numbered yet. */
struct gathering {
    struct mp_process_report *process;
    /* Equal texts get one number, whether they are tags or parts of places. */
    struct mp_names texts;
    struct mp_map lines;
    struct mp_map functions;
    struct mp_map places;
    uint32_t *place_of_stack;
    uint32_t *name_of_tag;
    struct mp_map tagged_places;
    struct mp_map sites;
};

/* A site with the index that it had before sorting. */
struct ranked_site {
    struct mp_site_summary site;
    uint32_t index;
};

static void add_to(uint64_t *sum, uint64_t amount)
{
    *sum = mp_min(*sum + amount, MOST_SUM);
}

/* Each of these returns a number, or 0 if memory has run out. */

static uint32_t number_text(struct gathering *gathering, const char *text)
{
    uint32_t *number = mp_names_at(&gathering->texts, (struct mp_name){text, 0});
    if (number && *number == 0)
        *number = (uint32_t)gathering->texts.count;
    return number ? *number : 0;
}

static uint32_t number_pair(struct mp_map *pairs, uint32_t first, uint32_t second)
{
    if (first == 0 || second == 0)
        return 0;
    uint64_t key = (uint64_t)first << 32 | second;
    uint64_t number = mp_map_get(pairs, key);
    if (number == 0 && mp_map_set(pairs, key, pairs->count + 1))
        number = pairs->count;
    return (uint32_t)number;
}

static uint32_t number_place(struct gathering *gathering, uint32_t stack)
{
    if (gathering->place_of_stack[stack] != 0)
        return gathering->place_of_stack[stack];
    const struct mp_place *place = &mp_origin_of(gathering->process->symbols, stack)->place;
    uint32_t file = number_text(gathering, place->file);
    uint32_t module = number_text(gathering, place->module);
    uint32_t name = number_text(gathering, place->function);
    uint32_t line =
        number_pair(&gathering->lines, file, (uint32_t)mp_min(place->line + 1ULL, UINT32_MAX));
    uint32_t function = number_pair(&gathering->functions, module, name);
    gathering->place_of_stack[stack] = number_pair(&gathering->places, function, line);
    return gathering->place_of_stack[stack];
}

static uint32_t number_site(struct gathering *gathering, const struct mp_recorded_block *block)
{
    uint32_t *tag = &gathering->name_of_tag[block->tag];
    if (*tag == 0)
        *tag = number_text(gathering, gathering->process->recording.texts.items[block->tag]);
    uint32_t place =
        number_pair(&gathering->tagged_places, number_place(gathering, block->stack), *tag);
    return number_pair(&gathering->sites, place,
                       1U + block->device * MP_MEMORY_KINDS + block->kind);
}

static bool add_site(struct mp_process_report *process, const struct mp_recorded_block *block)
{
    struct mp_site_summary site = {
        .origin = mp_origin_of(process->symbols, block->stack),
        .stack = block->stack,
        .tag = process->recording.texts.items[block->tag],
        .kind = (enum mp_memory_kind)block->kind,
        .device = block->device,
    };
    return MP_ARRAY_APPEND(process->sites, site);
}

static void count_block(struct mp_site_summary *site, const struct mp_recording *recording,
                        size_t index)
{
    const struct mp_recorded_block *block = &recording->blocks.items[index];
    const struct mp_device_memory *memory = &recording->memory[block->device];
    site->allocations++;
    add_to(&site->allocated_bytes, block->bytes);
    if (index < memory->blocks_before_peak && block->died > memory->peak.time) {
        site->peak_blocks++;
        add_to(&site->peak_bytes, block->bytes);
    }
    /* A framework keeps its cache to the end. */
    if (recording->ending == MP_ENDED_AT_EXIT && !mp_origin_is_in_cache(site->origin) &&
        (block->died == MP_NEVER || block->was_abandoned)) {
        site->leaked_blocks++;
        add_to(&site->leaked_bytes, block->bytes);
    }
}

static bool count_blocks(struct gathering *gathering)
{
    struct mp_process_report *process = gathering->process;
    const struct mp_recording *recording = &process->recording;
    for (size_t i = 0; i < recording->blocks.count; i++) {
        const struct mp_recorded_block *block = &recording->blocks.items[i];
        uint32_t number = number_site(gathering, block);
        if (number == 0 || (number > process->sites.count && !add_site(process, block)))
            return false;
        process->block_sites[i] = number - 1;
        count_block(&process->sites.items[number - 1], recording, i);
    }
    return true;
}

static void count_calls(struct mp_process_report *process)
{
    for (size_t i = 0; i < process->recording.calls.count; i++) {
        const struct mp_recorded_call *call = &process->recording.calls.items[i];
        bool has_block = call->type == MP_RECORD_ALLOCATION
                             ? !(call->flags & MP_BLOCK_FAILED)
                             : call->type == MP_RECORD_FREE && call->object != MP_NEVER;
        if (has_block)
            add_to(&process->sites.items[process->block_sites[call->object]].nanoseconds,
                   call->end - call->start);
    }
}

static int compare_sites(const void *left, const void *right)
{
    const struct ranked_site *a = left;
    const struct ranked_site *b = right;
    if (a->site.peak_bytes != b->site.peak_bytes)
        return a->site.peak_bytes > b->site.peak_bytes ? -1 : 1;
    if (a->site.nanoseconds != b->site.nanoseconds)
        return a->site.nanoseconds > b->site.nanoseconds ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool sort_sites(struct mp_process_report *process)
{
    size_t count = process->sites.count;
    struct ranked_site *ranked = calloc(count + 1, sizeof *ranked);
    uint32_t *ranks = calloc(count + 1, sizeof *ranks);
    bool has_memory = ranked && ranks;
    if (has_memory) {
        for (uint32_t i = 0; i < count; i++)
            ranked[i] = (struct ranked_site){process->sites.items[i], i};
        qsort(ranked, count, sizeof *ranked, compare_sites);
        for (uint32_t i = 0; i < count; i++) {
            process->sites.items[i] = ranked[i].site;
            ranks[ranked[i].index] = i;
        }
        for (size_t i = 0; i < process->recording.blocks.count; i++)
            process->block_sites[i] = ranks[process->block_sites[i]];
    }
    free(ranked);
    free(ranks);
    return has_memory;
}

static void release(struct gathering *gathering)
{
    mp_names_release(&gathering->texts);
    mp_map_release(&gathering->lines);
    mp_map_release(&gathering->functions);
    mp_map_release(&gathering->places);
    mp_map_release(&gathering->tagged_places);
    mp_map_release(&gathering->sites);
    free(gathering->place_of_stack);
    free(gathering->name_of_tag);
}

bool mp_sites_gather(struct mp_process_report *process)
{
    const struct mp_recording *recording = &process->recording;
    struct gathering gathering = {
        .process = process,
        .place_of_stack = calloc(recording->stacks.count, sizeof(uint32_t)),
        .name_of_tag = calloc(recording->texts.count, sizeof(uint32_t)),
    };
    process->block_sites = calloc(recording->blocks.count + 1, sizeof *process->block_sites);
    bool has_memory = gathering.place_of_stack && gathering.name_of_tag && process->block_sites &&
                      count_blocks(&gathering);
    release(&gathering);
    if (!has_memory)
        return false;
    count_calls(process);
    return sort_sites(process);
}
