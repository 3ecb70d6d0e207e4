/* A diff as one table of before, after and change. A row that did not change is left out. */
#include "report/diff.h"

#include "os/size.h"
#include "report/text_lines.h"

#define LABEL_COLUMNS 58
#define PATH_COLUMNS 90
#define MOST_SITES 4

typedef struct mp_amount (*unit_format)(uint64_t value);

/* Its heading comes with its first row. */
struct section {
    struct mp_screen *screen;
    const char *heading;
    unit_format format;
    size_t rows;
};

static struct mp_amount size_amount(uint64_t bytes)
{
    return mp_signed_size_amount((int64_t)bytes);
}

static void say_change(struct section *section, const char *label, uint64_t before, uint64_t after)
{
    if (before == after)
        return;
    if (section->rows++ == 0)
        mp_say(section->screen, 0, "%s", section->heading);
    /* The difference of two's complements is right for a negative row too. */
    bool has_grown = (int64_t)(after - before) > 0;
    struct mp_phrase change = {""};
    mp_phrase_add(&change, "%c%s", has_grown ? '+' : '-',
                  section->format(has_grown ? after - before : before - after).text);
    mp_say(section->screen, 2, "  %s %12s %12s %13s", mp_cell(label, LABEL_COLUMNS).text,
           section->format(before).text, section->format(after).text, change.text);
}

static void say_memory(struct mp_screen *screen, const struct mp_diff *diff)
{
    const struct mp_recording *before = &diff->processes[MP_BEFORE]->recording;
    const struct mp_recording *after = &diff->processes[MP_AFTER]->recording;
    struct mp_balance first = mp_main_peak(diff->processes[MP_BEFORE]);
    struct mp_balance second = mp_main_peak(diff->processes[MP_AFTER]);
    struct section section = {screen, "Memory at the peak", size_amount, 0};
    for (size_t row = 0; row < MP_ROWS; row++)
        say_change(&section, mp_row_terms[row].label, (uint64_t)first.rows[row],
                   (uint64_t)second.rows[row]);
    say_change(&section, "What the driver shows", (uint64_t)mp_shown_bytes(&first),
               (uint64_t)mp_shown_bytes(&second));
    say_change(&section, "Host memory", before->peak_host_bytes, after->peak_host_bytes);
    say_change(&section, "Managed memory", before->peak_managed_bytes, after->peak_managed_bytes);
    if (section.rows == 0)
        mp_say(screen, 0, "Memory at the peak did not change.");
}

static void say_time(struct mp_screen *screen, const struct mp_diff *diff)
{
    const struct mp_process_report *before = diff->processes[MP_BEFORE];
    const struct mp_process_report *after = diff->processes[MP_AFTER];
    struct section whole = {screen, "Time", mp_time_amount, 0};
    say_change(&whole, "Recorded", before->recording.duration, after->recording.duration);
    struct section lost = {screen, "Time lost", mp_time_amount, 0};
    for (size_t cause = 0; cause < MP_CAUSES; cause++)
        say_change(&lost, mp_cause_terms[cause].label, before->lost_nanoseconds[cause],
                   after->lost_nanoseconds[cause]);
}

static const uint64_t *pair_at(const struct mp_site_change *site, size_t offset)
{
    return (const void *)((const char *)site + offset);
}

/* The site that follows `last` by its change of the pair at `offset`, and then by position. */
static const struct mp_site_change *next_site(const struct mp_diff *diff, size_t offset,
                                              const struct mp_site_change *last)
{
    uint64_t ceiling = last ? mp_distance(pair_at(last, offset)) : 0;
    const struct mp_site_change *next = NULL;
    uint64_t largest = 0;
    for (size_t i = 0; i < diff->sites.count; i++) {
        const struct mp_site_change *site = &diff->sites.items[i];
        uint64_t change = mp_distance(pair_at(site, offset));
        if (change > largest && (!last || change < ceiling || (change == ceiling && site > last))) {
            next = site;
            largest = change;
        }
    }
    return next;
}

static void say_sites(struct section section, const struct mp_diff *diff, size_t offset)
{
    const struct mp_site_change *site = next_site(diff, offset, NULL);
    for (; site && section.rows < MOST_SITES; site = next_site(diff, offset, site)) {
        struct mp_place place = {site->function, site->file, 0, ""};
        struct mp_phrase kind = {""};
        if (site->kind != MP_MEMORY_PLAIN)
            mp_phrase_add(&kind, " (%s)", mp_memory_terms[site->kind].label);
        struct mp_phrase label =
            mp_place_phrase(&place, site->tag, LABEL_COLUMNS - (unsigned)strlen(kind.text));
        mp_phrase_add(&label, "%s", kind.text);
        const uint64_t *pair = pair_at(site, offset);
        say_change(&section, label.text, pair[MP_BEFORE], pair[MP_AFTER]);
    }
}

static void say_findings(struct mp_screen *screen, const struct mp_diff *diff, enum mp_side side,
                         const char *heading)
{
    const struct mp_report *report = diff->reports[side];
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct mp_finding *finding = &report->findings[i];
        if (!mp_diff_is_only_in(diff, side, finding))
            continue;
        struct mp_phrase place = {""};
        if (finding->origin)
            mp_phrase_add(&place, ", in %s",
                          mp_place_phrase(&finding->origin->place, "", LABEL_COLUMNS).text);
        mp_say(screen, 2, "%s: %s%s", heading, finding->title, place.text);
    }
}

static void say_side(struct mp_screen *screen, const char *heading,
                     const struct mp_recording *recording)
{
    bool is_partial =
        recording->ending == MP_ENDED_EARLY || recording->ending == MP_ENDED_AT_DAMAGE;
    mp_say(screen, 8, "%s %s%s", heading, mp_clip(recording->path, PATH_COLUMNS).text,
           is_partial ? " (it ends early)" : "");
}

bool mp_diff_write_text(FILE *file, const struct mp_diff *diff)
{
    struct mp_screen screen = {.file = file};
    say_side(&screen, "Before:", &diff->processes[MP_BEFORE]->recording);
    say_side(&screen, "After: ", &diff->processes[MP_AFTER]->recording);
    mp_say(&screen, 2, "  %*s %12s %12s %13s", LABEL_COLUMNS, "", "Before", "After", "Change");
    say_memory(&screen, diff);
    say_time(&screen, diff);
    say_sites((struct section){&screen, "Call sites, by bytes at the peak", size_amount, 0}, diff,
              offsetof(struct mp_site_change, peak_bytes));
    say_sites((struct section){&screen, "Call sites, by bytes never freed", size_amount, 0}, diff,
              offsetof(struct mp_site_change, leaked_bytes));
    say_sites((struct section){&screen, "Call sites, by allocations", mp_count_amount, 0}, diff,
              offsetof(struct mp_site_change, allocations));
    say_sites((struct section){&screen, "Call sites, by time", mp_time_amount, 0}, diff,
              offsetof(struct mp_site_change, nanoseconds));
    say_findings(&screen, diff, MP_BEFORE, "Finding gone");
    say_findings(&screen, diff, MP_AFTER, "New finding");
    return !ferror(file);
}
