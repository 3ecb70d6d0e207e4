/* The page's lists that name places in the program: stalls, call sites, and their stacks. */
#include "report/html_data.h"

#include <stdlib.h>

#define MOST_PLACES 32

/* The stacks that the lists name. They are written last, since their texts matter least. */
struct stacks {
    uint32_t *numbers;
    size_t count;
};

static void add_actor(const struct mp_html_process *process, json_t *table,
                      const struct mp_actor *actor)
{
    struct mp_html *html = process->html;
    const struct mp_recording *recording = &process->report->recording;
    bool has_stream = actor->stream > 0 && actor->stream < recording->streams.count;
    MP_HTML_CELLS(html, table, mp_html_name(html, actor->name),
                  has_stream ? recording->streams.items[actor->stream].number : 0,
                  mp_html_path(html, actor->library));
}

static void add_stalls(const struct mp_html_process *process, struct stacks *stacks)
{
    struct mp_html *html = process->html;
    json_t *table =
        mp_html_table(html, process->detail, "stalls",
                      "start end nanoseconds thread stack cause isEstimate isOrdinary $cure parts* "
                      "$kernel kernelStream $kernelLibrary $blocker blockerStream "
                      "$blockerLibrary " MP_HTML_PLACE);
    for (size_t i = 0; i < process->stall_count; i++) {
        const struct mp_stall *stall = &process->report->stalls.items[i];
        MP_HTML_CELLS(html, table, stall->start, stall->end, stall->nanoseconds, stall->thread,
                      stall->stack, stall->cause, stall->is_estimate, stall->is_ordinary,
                      mp_html_sentences(html, stall->cure));
        mp_html_cells(html, table, stall->parts, MP_STALL_CAUSES);
        add_actor(process, table, &stall->kernel);
        add_actor(process, table, &stall->blocker);
        mp_html_place(html, table, &mp_origin_of(process->report->symbols, stall->stack)->place);
        stacks->numbers[stacks->count++] = stall->stack;
    }
}

#define AMOUNT_COLUMNS                                                                             \
    "allocations allocatedBytes peakBytes peakBlocks leakedBytes leakedBlocks nanoseconds"

static void add_amounts(struct mp_html *html, json_t *table, const struct mp_site_summary *site)
{
    MP_HTML_CELLS(html, table, site->allocations, site->allocated_bytes, site->peak_bytes,
                  site->peak_blocks, site->leaked_bytes, site->leaked_blocks, site->nanoseconds);
}

static void accumulate(struct mp_site_summary *sum, const struct mp_site_summary *site)
{
    sum->allocations += site->allocations;
    sum->allocated_bytes += site->allocated_bytes;
    sum->peak_bytes += site->peak_bytes;
    sum->peak_blocks += site->peak_blocks;
    sum->leaked_bytes += site->leaked_bytes;
    sum->leaked_blocks += site->leaked_blocks;
    sum->nanoseconds += site->nanoseconds;
}

/* Fewer than `parts` sites can each have more than one such part of a column's total. */
static bool stands_out(const struct mp_site_summary *site, const struct mp_site_summary *total,
                       size_t parts)
{
    return site->nanoseconds > total->nanoseconds / parts ||
           site->allocations > total->allocations / parts ||
           site->allocated_bytes > total->allocated_bytes / parts ||
           site->leaked_bytes > total->leaked_bytes / parts;
}

/* Of too many sites, half of those kept held most at the peak, and half lead another column. */
static void add_site_list(const struct mp_html_process *process, struct stacks *stacks)
{
    struct mp_html *html = process->html;
    const struct mp_site_summary *sites = process->report->sites.items;
    size_t count = process->report->sites.count;
    size_t limit = process->limits.sites;
    struct mp_site_summary total = {0};
    for (size_t i = 0; i < count; i++)
        accumulate(&total, &sites[i]);

    json_t *table =
        mp_html_table(html, process->detail, "sites",
                      "id stack $tag kind device $framework " MP_HTML_PLACE " " AMOUNT_COLUMNS);
    struct mp_site_summary rest = {0};
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct mp_site_summary *site = &sites[i];
        bool is_wanted =
            count <= limit || i <= limit / 2 || stands_out(site, &total, 1 + limit / 8);
        if (!is_wanted || kept == limit) {
            accumulate(&rest, site);
            continue;
        }
        kept++;
        MP_HTML_CELLS(html, table, i, site->stack, mp_html_name(html, site->tag), site->kind,
                      site->device, mp_html_name(html, site->origin->framework));
        mp_html_place(html, table, &site->origin->place);
        add_amounts(html, table, site);
        stacks->numbers[stacks->count++] = site->stack;
    }
    add_amounts(html, mp_html_table(html, process->detail, "otherSites", AMOUNT_COLUMNS), &rest);
}

static void add_stack(const struct mp_html_process *process, json_t *known, uint32_t stack)
{
    struct mp_html *html = process->html;
    char key[16];
    (void)snprintf(key, sizeof key, "%u", stack);
    if (stack == 0 || json_object_get(known, key))
        return;
    struct mp_place places[MOST_PLACES + 1];
    size_t count = mp_places_of(process->report->symbols, stack, places, MOST_PLACES + 1);
    if (count > MOST_PLACES)
        places[MOST_PLACES] = (struct mp_place){"(outer frames left out)", "", 0, ""};
    json_t *table = mp_html_table(html, known, key, MP_HTML_PLACE);
    for (size_t i = 0; i < count; i++)
        mp_html_place(html, table, &places[i]);
}

void mp_html_add_sites(const struct mp_html_process *process)
{
    struct stacks stacks = {calloc(process->limits.sites + process->stall_count, sizeof(uint32_t)),
                            0};
    if (!stacks.numbers) {
        process->html->has_failed = true;
        return;
    }
    add_stalls(process, &stacks);
    add_site_list(process, &stacks);
    json_t *known = mp_html_set(process->html, process->detail, "stacks", json_object());
    for (size_t i = 0; i < stacks.count; i++)
        add_stack(process, known, stacks.numbers[i]);
    free(stacks.numbers);
}
