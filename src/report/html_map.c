/*
 * The address map of each device, in three passes over the blocks and bounded memory. The page gets
 * the first of these that fits:
 *
 * 1. Every block, so that it can draw any moment.
 * 2. The blocks that are live at the peak or at one of many evenly spaced moments.
 * 3. The same for a few moments.
 * 4. For each of those moments, runs of neighbouring blocks, merged. The runs start at addresses
 *    sampled by bytes, so they are of like size and a large block gets one of its own.
 */
#include "os/size.h"
#include "report/html_data.h"

#include <stdlib.h>

#define MANY_MOMENTS 200
#define FEW_MOMENTS 12

/* Blocks, or one block, with the site and the kind of the largest. */
struct run {
    uint64_t address;
    uint64_t bytes;
    uint64_t count;
    uint64_t largest;
    uint32_t site;
    uint8_t kind;
};

struct device_map {
    /* How many blocks the first three forms would take. */
    size_t all_blocks;
    size_t blocks_at_many;
    size_t blocks_at_few;
    double bytes_at_few;
    /* The time between moments, or 0 for the first form. */
    uint64_t step;

    /* The fourth form. The runs of each moment follow one another, and the peak's are last. */
    uint64_t *starts;
    size_t start_count;
    double bytes_to_next_start;
    struct run *runs;
};

struct map {
    const struct mp_html_process *process;
    const struct mp_recording *recording;
    json_t *table;
    size_t most_blocks;
    size_t most_runs;
    uint64_t short_step;
    uint64_t long_step;
    struct device_map devices[MP_MOST_DEVICES];
};

struct life {
    uint64_t born;
    uint64_t died;
    bool is_at_peak;
};

/* The peak is a place in the order of the calls, so a birth is moved to its own side of it. */
static struct life life_of(const struct map *map, size_t index)
{
    const struct mp_recorded_block *block = &map->recording->blocks.items[index];
    const struct mp_device_memory *memory = &map->recording->memory[block->device];
    uint64_t peak = memory->peak.time;
    bool is_before = index < memory->blocks_before_peak;
    uint64_t end = mp_min(map->recording->duration, MP_NEVER - 1) + 1;
    return (struct life){is_before ? mp_min(block->born, peak) : mp_max(block->born, peak + 1),
                         mp_min(block->died, end), is_before && block->died > peak};
}

/* Moment k is at k * step. This is the first that is not before `time`. */
static uint64_t moment_from(uint64_t time, uint64_t step)
{
    return time / step + (time % step != 0);
}

static bool is_seen(struct life life, uint64_t step)
{
    return step == 0 || life.is_at_peak ||
           moment_from(life.born, step) < moment_from(life.died, step);
}

static void count_block(struct map *map, size_t index)
{
    const struct mp_recorded_block *block = &map->recording->blocks.items[index];
    struct device_map *device = &map->devices[block->device];
    struct life life = life_of(map, index);
    device->all_blocks++;
    device->blocks_at_many += is_seen(life, map->short_step);
    if (is_seen(life, map->long_step)) {
        device->blocks_at_few++;
        device->bytes_at_few += (double)block->bytes;
    }
}

/* False without memory. */
static bool choose_form(const struct map *map, struct device_map *device)
{
    if (device->all_blocks <= map->most_blocks)
        return true;
    device->step = device->blocks_at_many <= map->most_blocks ? map->short_step : map->long_step;
    if (mp_min(device->blocks_at_many, device->blocks_at_few) <= map->most_blocks)
        return true;
    device->starts = calloc(map->most_runs, sizeof *device->starts);
    device->runs = calloc(map->most_runs * (FEW_MOMENTS + 1), sizeof *device->runs);
    device->start_count = 1;
    return device->starts && device->runs;
}

static struct run run_of(const struct map *map, size_t index)
{
    const struct mp_recorded_block *block = &map->recording->blocks.items[index];
    uint32_t site = map->process->report->block_sites[index];
    return (struct run){block->address, block->bytes, 1, block->bytes, site, block->kind};
}

static void add_run(const struct map *map, size_t device, const struct run *run, uint64_t born,
                    uint64_t died)
{
    MP_HTML_CELLS(map->process->html, map->table, device,
                  mp_has_address(run->kind) ? run->address : 0, run->bytes, run->count, run->site,
                  born, died);
}

static void add_or_sample_block(struct map *map, size_t index)
{
    const struct mp_recorded_block *block = &map->recording->blocks.items[index];
    struct device_map *device = &map->devices[block->device];
    struct life life = life_of(map, index);
    if (!is_seen(life, device->step))
        return;
    if (!device->runs) {
        struct run run = run_of(map, index);
        add_run(map, block->device, &run, life.born, life.died);
        return;
    }
    device->bytes_to_next_start -= (double)block->bytes;
    if (device->bytes_to_next_start < 0 && device->start_count < map->most_runs) {
        device->starts[device->start_count++] = block->address;
        device->bytes_to_next_start = device->bytes_at_few / (double)map->most_runs;
    }
}

static void merge(struct run *run, const struct run *block)
{
    if (run->count == 0 || block->largest > run->largest) {
        run->largest = block->largest;
        run->site = block->site;
        run->kind = block->kind;
    }
    run->address = run->count == 0 ? block->address : mp_min(run->address, block->address);
    run->bytes += block->bytes;
    run->count++;
}

static void merge_block(struct map *map, size_t index)
{
    struct device_map *device = &map->devices[map->recording->blocks.items[index].device];
    struct life life = life_of(map, index);
    if (!device->runs || !is_seen(life, device->step))
        return;
    struct run block = run_of(map, index);
    struct run *runs =
        &device->runs[mp_html_last_at_most(device->starts, device->start_count, block.address)];
    uint64_t end = mp_min(moment_from(life.died, device->step), FEW_MOMENTS);
    for (uint64_t moment = moment_from(life.born, device->step); moment < end; moment++)
        merge(&runs[moment * map->most_runs], &block);
    if (life.is_at_peak)
        merge(&runs[FEW_MOMENTS * map->most_runs], &block);
}

/* A merged run lives for the one nanosecond of its moment. */
static void add_runs(const struct map *map, size_t number)
{
    const struct device_map *device = &map->devices[number];
    uint64_t peak = map->recording->memory[number].peak.time;
    for (size_t moment = 0; moment <= FEW_MOMENTS; moment++) {
        uint64_t time = moment == FEW_MOMENTS ? peak : moment * device->step;
        if (moment < FEW_MOMENTS && time == peak)
            continue;
        const struct run *runs = &device->runs[moment * map->most_runs];
        for (size_t i = 0; i < device->start_count; i++) {
            if (runs[i].count > 0)
                add_run(map, number, &runs[i], time, time + 1);
        }
    }
}

static inline void each_block(struct map *map, void (*visit)(struct map *, size_t))
{
    for (size_t i = 0; i < map->recording->blocks.count; i++) {
        if (mp_is_device_memory(map->recording->blocks.items[i].kind))
            visit(map, i);
    }
}

static bool add_blocks(struct map *map)
{
    each_block(map, count_block);
    for (size_t i = 0; i < MP_MOST_DEVICES; i++) {
        if (!choose_form(map, &map->devices[i]))
            return false;
    }
    each_block(map, add_or_sample_block);
    bool has_runs = false;
    for (size_t i = 0; i < MP_MOST_DEVICES; i++) {
        if (map->devices[i].runs) {
            mp_sort_numbers(map->devices[i].starts, map->devices[i].start_count);
            has_runs = true;
        }
    }
    if (has_runs)
        each_block(map, merge_block);
    return true;
}

void mp_html_add_map(const struct mp_html_process *process, size_t device_count)
{
    struct mp_html *html = process->html;
    struct map map = {.process = process, .recording = &process->report->recording};
    map.table =
        mp_html_table(html, process->detail, "blocks", "device address bytes count site born died");
    map.most_blocks = process->limits.blocks / device_count;
    map.most_runs = 2 + map.most_blocks / (FEW_MOMENTS + 1);
    map.short_step = 1 + map.recording->duration / MANY_MOMENTS;
    map.long_step = 1 + map.recording->duration / FEW_MOMENTS;
    if (!add_blocks(&map))
        html->has_failed = true;

    json_t *forms = mp_html_table(html, process->detail, "maps", "device blockCount step isMerged");
    for (size_t i = 0; i < MP_MOST_DEVICES; i++) {
        struct device_map *device = &map.devices[i];
        if (device->all_blocks > 0)
            MP_HTML_CELLS(html, forms, i, device->all_blocks, device->step, device->runs != NULL);
        if (device->runs && !html->has_failed)
            add_runs(&map, i);
        free(device->starts);
        free(device->runs);
    }
}
