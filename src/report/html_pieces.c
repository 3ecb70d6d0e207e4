/*
 * Fills the lanes with pieces: the GPU's work and the host's calls. It takes two passes over them,
 * and bounded memory.
 *
 * Each listed stall has a window, a little wider than itself, and the windows' edges cut time into
 * zones. A piece belongs to the zone in which it ends, since what blocks a stall may start long
 * before it. The windows are kept whole, in the order of the list, while the limit lasts. Every
 * other zone is cut into slots, finer near a stall, and a lane's pieces in one slot become one.
 */
#include "os/size.h"
#include "report/html_lanes.h"

#include <stdlib.h>

/* After those of enum mp_work_kind. page/data.js names them. */
enum call_kind {
    CALL_ALLOCATION = MP_WORK_FILL + 1,
    CALL_FREE,
    CALL_COPY,
    CALL_WAIT,
    CALL_LAUNCH
};

/* A merged piece has the name and the kind of its longest. */
struct piece {
    uint64_t start;
    uint64_t end;
    uint64_t busy;
    uint64_t longest;
    uint64_t count;
    uint32_t name;
    uint8_t kind;
    uint8_t lane;
};

struct zone {
    size_t piece_count;
    bool is_whole;
    bool is_near_stall;
    size_t first_slot;
    uint64_t slot_length;
};

struct chart {
    const struct mp_html_process *process;
    const struct mp_lanes *lanes;
    json_t *table;
    uint64_t *zone_starts;
    struct zone *zones;
    size_t zone_count;
    /* Each slot has a piece for each lane. */
    struct piece *slots;
    size_t slot_count;
};

static uint8_t kind_of_call(const struct mp_recorded_call *call)
{
    switch (call->type) {
    case MP_RECORD_ALLOCATION:
        return CALL_ALLOCATION;
    case MP_RECORD_FREE:
        return CALL_FREE;
    case MP_RECORD_COPY:
        return CALL_COPY;
    case MP_RECORD_WAIT:
        return CALL_WAIT;
    default:
        return CALL_LAUNCH;
    }
}

static struct piece piece_of(uint64_t start, uint64_t end, uint32_t name, uint8_t kind, size_t lane)
{
    return (struct piece){start, end, end - start, end - start, 1, name, kind, (uint8_t)lane};
}

static inline void each_piece(struct chart *chart,
                              void (*visit)(struct chart *, const struct piece *))
{
    const struct mp_recording *recording = &chart->process->report->recording;
    for (size_t i = 0; i < recording->work.count; i++) {
        const struct mp_recorded_work *work = &recording->work.items[i];
        struct piece piece = piece_of(work->start, work->end, work->name, (uint8_t)work->kind,
                                      chart->lanes->of_stream[work->stream]);
        visit(chart, &piece);
    }
    for (size_t i = 0; i < recording->calls.count; i++) {
        const struct mp_recorded_call *call = &recording->calls.items[i];
        struct piece piece = piece_of(call->start, call->end, 0, kind_of_call(call),
                                      mp_lane_of_thread(chart->lanes, call->thread));
        if (call->type != MP_RECORD_EVENT)
            visit(chart, &piece);
    }
}

static size_t zone_at(const struct chart *chart, uint64_t time)
{
    return mp_html_last_at_most(chart->zone_starts, chart->zone_count, time);
}

/* The page opens a stall with half this margin, so all that it shows is whole. */
static void window_of(const struct chart *chart, size_t index, uint64_t edges[2])
{
    const struct mp_stall *stall = &chart->process->report->stalls.items[index];
    uint64_t margin = 1 + (stall->end - stall->start) / 2;
    edges[0] = mp_excess(stall->start, margin);
    edges[1] = stall->end + mp_min(margin, UINT64_MAX - stall->end);
}

static void count_piece(struct chart *chart, const struct piece *piece)
{
    chart->zones[zone_at(chart, piece->end)].piece_count++;
}

/* Keeps the zones from `first` to before `end` whole, if they fit in `*room`. */
static bool keep_whole(struct chart *chart, size_t first, size_t end, size_t *room)
{
    size_t cost = 0;
    for (size_t i = first; i < end; i++)
        cost += chart->zones[i].is_whole ? 0 : chart->zones[i].piece_count;
    if (cost > *room)
        return false;
    *room -= cost;
    for (size_t i = first; i < end; i++)
        chart->zones[i].is_whole = true;
    return true;
}

/* The windows get half of the limit, unless everything fits in it. */
static void choose_whole_zones(struct chart *chart)
{
    const struct mp_html_process *process = chart->process;
    size_t room = process->limits.pieces;
    if (!keep_whole(chart, 0, chart->zone_count, &room))
        room /= 2;
    json_t *table = mp_html_table(process->html, process->detail, "windows", "isWhole");
    for (size_t i = 0; i < process->stall_count; i++) {
        uint64_t edges[2];
        window_of(chart, i, edges);
        size_t first = zone_at(chart, edges[0]);
        size_t end = zone_at(chart, edges[1]);
        for (size_t zone = first; zone < end; zone++)
            chart->zones[zone].is_near_stall = true;
        MP_HTML_CELLS(process->html, table, keep_whole(chart, first, end, &room));
    }
}

static uint64_t zone_length(const struct chart *chart, size_t zone)
{
    bool is_last = zone + 1 == chart->zone_count;
    uint64_t end =
        is_last ? chart->process->report->recording.duration : chart->zone_starts[zone + 1];
    return mp_excess(end, chart->zone_starts[zone]);
}

/* A third of the limit is spread over all time, and a sixth is shared by the zones near stalls. */
static void cut_slots(struct chart *chart)
{
    size_t slots = chart->process->limits.pieces / chart->lanes->count;
    uint64_t usual_length = 1 + chart->process->report->recording.duration / (1 + slots / 3);
    size_t near_count = 0;
    for (size_t i = 0; i < chart->zone_count; i++)
        near_count += chart->zones[i].is_near_stall && !chart->zones[i].is_whole;
    size_t near_slots = 1 + slots / 6 / mp_max(near_count, 1);

    for (size_t i = 0; i < chart->zone_count; i++) {
        struct zone *zone = &chart->zones[i];
        uint64_t length = zone_length(chart, i);
        zone->first_slot = chart->slot_count;
        zone->slot_length = mp_max(
            1, mp_min(usual_length, zone->is_near_stall ? 1 + length / near_slots : MP_NEVER));
        if (!zone->is_whole)
            chart->slot_count += 1 + length / zone->slot_length;
    }
}

static void add_piece(const struct chart *chart, const struct piece *piece)
{
    struct mp_html *html = chart->process->html;
    struct mp_symbols *symbols = chart->process->report->symbols;
    uint64_t length = piece->end - piece->start;
    MP_HTML_CELLS(html, chart->table, piece->lane, piece->start, length,
                  mp_excess(length, piece->busy), piece->count, piece->kind,
                  piece->name ? mp_html_name(html, mp_kernel_name(symbols, piece->name)) : 0);
}

static void merge(struct piece *merged, const struct piece *piece)
{
    if (merged->count == 0) {
        *merged = *piece;
        return;
    }
    if (piece->longest > merged->longest) {
        merged->longest = piece->longest;
        merged->name = piece->name;
        merged->kind = piece->kind;
    }
    merged->start = mp_min(merged->start, piece->start);
    merged->end = mp_max(merged->end, piece->end);
    merged->busy += piece->busy;
    merged->count++;
}

static void place_piece(struct chart *chart, const struct piece *piece)
{
    size_t index = zone_at(chart, piece->end);
    const struct zone *zone = &chart->zones[index];
    if (zone->is_whole) {
        add_piece(chart, piece);
        return;
    }
    uint64_t offset = mp_min(piece->end - chart->zone_starts[index], zone_length(chart, index));
    size_t slot = zone->first_slot + offset / zone->slot_length;
    merge(&chart->slots[slot * chart->lanes->count + piece->lane], piece);
}

/* False without memory. */
static bool fill(struct chart *chart)
{
    for (size_t i = 0; i < chart->process->stall_count; i++)
        window_of(chart, i, &chart->zone_starts[1 + 2 * i]);
    mp_sort_numbers(chart->zone_starts, chart->zone_count);
    each_piece(chart, count_piece);
    choose_whole_zones(chart);
    cut_slots(chart);

    size_t count = chart->slot_count * chart->lanes->count;
    chart->slots = calloc(count + 1, sizeof *chart->slots);
    if (!chart->slots)
        return false;
    each_piece(chart, place_piece);
    for (size_t i = 0; i < count; i++) {
        if (chart->slots[i].count > 0)
            add_piece(chart, &chart->slots[i]);
    }
    free(chart->slots);
    return true;
}

void mp_html_add_pieces(const struct mp_html_process *process, const struct mp_lanes *lanes)
{
    struct chart chart = {.process = process, .lanes = lanes};
    chart.table = mp_html_table(process->html, process->detail, "pieces",
                                "lane start length idle count kind $name");
    chart.zone_count = 1 + 2 * process->stall_count;
    chart.zone_starts = calloc(chart.zone_count, sizeof *chart.zone_starts);
    chart.zones = calloc(chart.zone_count, sizeof *chart.zones);
    if (!chart.zone_starts || !chart.zones || !fill(&chart))
        process->html->has_failed = true;
    free(chart.zones);
    free(chart.zone_starts);
}
