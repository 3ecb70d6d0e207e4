/* Both sides' sites go in one list, which is sorted by name so that equal ones can be merged. */
#include "report/diff.h"

#include "os/os.h"

#include <stdlib.h>

/* Of the function's name, less the address in "MODULE+0xADDRESS". */
static size_t lasting_length(const struct mp_place *place)
{
    const char *address = strstr(place->function, "+0x");
    return address && !*place->file ? (size_t)(address - place->function) : strlen(place->function);
}

static bool add_sites(struct mp_diff *diff, enum mp_side side)
{
    const struct mp_process_report *process = diff->processes[side];
    for (size_t i = 0; i < process->sites.count; i++) {
        const struct mp_site_summary *site = &process->sites.items[i];
        const struct mp_place *place = &site->origin->place;
        struct mp_site_change *change = &diff->sites.items[diff->sites.count++];
        change->function = strdup(place->function);
        if (!change->function)
            return false;
        change->function[lasting_length(place)] = '\0';
        change->file = mp_os_file_name(place->file);
        change->tag = site->tag;
        change->kind = site->kind;
        change->peak_bytes[side] = (int)site->device == process->main_device ? site->peak_bytes : 0;
        change->leaked_bytes[side] = site->leaked_bytes;
        change->allocations[side] = site->allocations;
        change->nanoseconds[side] = site->nanoseconds;
    }
    return true;
}

static int by_name(const void *first, const void *second)
{
    const struct mp_site_change *a = first;
    const struct mp_site_change *b = second;
    int order = strcmp(a->function, b->function);
    order = order ? order : strcmp(a->file, b->file);
    order = order ? order : strcmp(a->tag, b->tag);
    return order ? order : (int)a->kind - (int)b->kind;
}

static int larger_first(const uint64_t a[MP_SIDES], const uint64_t b[MP_SIDES])
{
    return (mp_distance(a) < mp_distance(b)) - (mp_distance(a) > mp_distance(b));
}

static int by_change(const void *first, const void *second)
{
    const struct mp_site_change *a = first;
    const struct mp_site_change *b = second;
    int order = larger_first(a->peak_bytes, b->peak_bytes);
    order = order ? order : larger_first(a->nanoseconds, b->nanoseconds);
    return order ? order : by_name(a, b);
}

static void absorb(struct mp_site_change *whole, struct mp_site_change *part)
{
    for (size_t side = 0; side < MP_SIDES; side++) {
        whole->peak_bytes[side] += part->peak_bytes[side];
        whole->leaked_bytes[side] += part->leaked_bytes[side];
        whole->allocations[side] += part->allocations[side];
        whole->nanoseconds[side] += part->nanoseconds[side];
    }
    free(part->function);
}

static bool differs(const struct mp_site_change *site)
{
    return mp_distance(site->peak_bytes) || mp_distance(site->leaked_bytes) ||
           mp_distance(site->allocations) || mp_distance(site->nanoseconds);
}

static void merge_sites(struct mp_diff *diff)
{
    struct mp_site_change *sites = diff->sites.items;
    size_t kept = 0;
    for (size_t next = 0; next < diff->sites.count;) {
        struct mp_site_change site = sites[next++];
        while (next < diff->sites.count && by_name(&site, &sites[next]) == 0)
            absorb(&site, &sites[next++]);
        if (differs(&site))
            sites[kept++] = site;
        else
            free(site.function);
    }
    diff->sites.count = kept;
}

bool mp_diff_make(const struct mp_report *before, const struct mp_report *after,
                  struct mp_diff *diff)
{
    *diff = (struct mp_diff){.reports = {before, after}};
    diff->sites.capacity = 1;
    for (size_t side = 0; side < MP_SIDES; side++) {
        const struct mp_report *report = diff->reports[side];
        diff->processes[side] = &report->processes.items[report->main_process];
        diff->sites.capacity += diff->processes[side]->sites.count;
    }
    diff->sites.items = calloc(diff->sites.capacity, sizeof *diff->sites.items);
    if (!diff->sites.items)
        return false;
    if (!add_sites(diff, MP_BEFORE) || !add_sites(diff, MP_AFTER)) {
        mp_diff_release(diff);
        return false;
    }
    qsort(diff->sites.items, diff->sites.count, sizeof *diff->sites.items, by_name);
    merge_sites(diff);
    qsort(diff->sites.items, diff->sites.count, sizeof *diff->sites.items, by_change);
    return true;
}

void mp_diff_release(struct mp_diff *diff)
{
    for (size_t i = 0; i < diff->sites.count; i++)
        free(diff->sites.items[i].function);
    free(diff->sites.items);
}

static bool is_same_function(const struct mp_origin *a, const struct mp_origin *b)
{
    if (!a || !b)
        return a == b;
    size_t length = lasting_length(&a->place);
    return length == lasting_length(&b->place) &&
           strncmp(a->place.function, b->place.function, length) == 0 &&
           strcmp(mp_os_file_name(a->place.file), mp_os_file_name(b->place.file)) == 0;
}

bool mp_diff_is_only_in(const struct mp_diff *diff, enum mp_side side,
                        const struct mp_finding *finding)
{
    const struct mp_report *other = diff->reports[side == MP_BEFORE ? MP_AFTER : MP_BEFORE];
    for (size_t i = 0; i < other->finding_count; i++) {
        if (strcmp(other->findings[i].key, finding->key) == 0 &&
            is_same_function(other->findings[i].origin, finding->origin))
            return false;
    }
    return true;
}
