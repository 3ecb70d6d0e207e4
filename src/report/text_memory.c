/* Memory at the peak, who held it, and what was never freed. */
#include "report/text_sections.h"

#include "os/os.h"
#include "os/size.h"

#define NAME_COLUMNS 32
#define SITE_COLUMNS 72U
#define LEAK_MARK ", never freed"
#define MOST_OTHER_DEVICES 7

/* Rows in tenths of a MiB. */
struct rounded {
    int64_t rows[MP_ROWS];
    int64_t total;
};

/* The sites that have had a line. */
struct listed {
    const struct mp_site_summary *sites[2 * MP_MOST_LISTED];
    size_t count;
};

/* Rounds every row down, then those up that lost most, until they make the rounded total. */
static struct rounded round_rows(const struct mp_balance *balance)
{
    struct rounded rounded = {.total = 0};
    uint64_t remainders[MP_ROWS];
    uint64_t all_remainders = 0;
    for (size_t row = 0; row < MP_ROWS; row++) {
        uint64_t fraction = (uint64_t)balance->rows[row] % MP_MIB;
        int64_t whole = (balance->rows[row] - (int64_t)fraction) / (int64_t)MP_MIB;
        rounded.rows[row] = whole * 10 + (int64_t)(fraction * 10 / MP_MIB);
        rounded.total += rounded.rows[row];
        remainders[row] = fraction * 10 % MP_MIB;
        all_remainders += remainders[row];
    }
    for (uint64_t left = (all_remainders + MP_MIB / 2) / MP_MIB; left > 0; left--) {
        size_t most = 0;
        for (size_t row = 0; row < MP_ROWS; row++)
            most = remainders[row] > remainders[most] ? row : most;
        remainders[most] = 0;
        rounded.rows[most]++;
        rounded.total++;
    }
    return rounded;
}

static void say_tenths(struct mp_screen *screen, char sign, int64_t tenths, const char *label)
{
    uint64_t magnitude = (uint64_t)(tenths < 0 ? -tenths : tenths);
    mp_say(screen, 19, "  %c %7s.%u MiB  %s", tenths < 0 ? '-' : sign,
           mp_count_amount(magnitude / 10).text, (unsigned)(magnitude % 10), label);
}

static struct mp_phrase row_label(const struct mp_recording *recording, int device, size_t row)
{
    const struct mp_device_memory *memory = &recording->memory[device];
    const char *neighbour = recording->devices[device].neighbour_name;
    int64_t bytes = memory->peak.rows[row];
    struct mp_phrase label = {""};
    mp_phrase_add(&label, "%s", mp_row_terms[row].label);
    if (bytes > 0 && bytes < (int64_t)MP_MIB)
        mp_phrase_add(&label, " (%s)", mp_signed_size_amount(bytes).text);
    if (row == MP_ROW_CONTEXT && !memory->knows_others)
        mp_phrase_add(&label, ", and any other processes");
    if (row == MP_ROW_OTHERS && neighbour && *neighbour)
        mp_phrase_add(&label, ", such as %s",
                      mp_clip(mp_os_file_name(neighbour), NAME_COLUMNS).text);
    return label;
}

static void say_balance(struct mp_screen *screen, const struct mp_recording *recording, int device)
{
    const struct mp_device_memory *memory = &recording->memory[device];
    const char *name = recording->devices[device].name;
    struct mp_phrase model = {""};
    if (name && *name)
        mp_phrase_add(&model, " (%s)", mp_clip(name, NAME_COLUMNS).text);
    mp_say(screen, 2, "Memory at the peak, %s in, on device %d%s",
           mp_time_amount(memory->peak.time).text, device, model.text);
    struct rounded rounded = round_rows(&memory->peak);
    for (size_t row = 0; row < MP_ROWS; row++) {
        if (row == MP_ROW_REQUESTED || rounded.rows[row] != 0)
            say_tenths(screen, row == MP_ROW_REQUESTED ? ' ' : '+', rounded.rows[row],
                       row_label(recording, device, row).text);
    }
    say_tenths(screen, '=', rounded.total,
               memory->is_measured ? "What the driver shows"
                                   : "In all (the driver was not read at that instant)");
}

static void add_peak(struct mp_phrase *peaks, uint64_t bytes, const char *where)
{
    if (bytes > 0)
        mp_phrase_add(peaks, "%s%s %s", *peaks->text ? ", " : "", mp_size_format(bytes).text,
                      where);
}

static void say_other_peaks(struct mp_screen *screen, const struct mp_process_report *process)
{
    const struct mp_recording *recording = &process->recording;
    struct mp_phrase peaks = {""};
    add_peak(&peaks, recording->peak_host_bytes, "of host memory");
    add_peak(&peaks, recording->peak_managed_bytes, "of managed memory");
    unsigned others = 0;
    for (int device = 0; device < MP_MOST_DEVICES; device++) {
        int64_t bytes = recording->memory[device].peak.rows[MP_ROW_REQUESTED];
        if (device == process->main_device || bytes <= 0 || ++others > MOST_OTHER_DEVICES)
            continue;
        char where[24];
        snprintf(where, sizeof where, "on device %d", device);
        add_peak(&peaks, (uint64_t)bytes, where);
    }
    if (others > MOST_OTHER_DEVICES)
        mp_phrase_add(&peaks, ", and %s",
                      mp_noun_amount(others - MOST_OTHER_DEVICES, "more device").text);
    if (*peaks.text)
        mp_say(screen, 2, "%s, at their own peaks: %s",
               process->main_device < 0 ? "Requested" : "Also requested", peaks.text);
}

static void say_site(struct mp_screen *screen, const struct mp_site_summary *site, uint64_t bytes,
                     uint64_t blocks, const char *mark)
{
    unsigned columns = SITE_COLUMNS - (unsigned)strlen(mark);
    mp_say(screen, 28, "  %10s %13s  %s%s", mp_size_format(bytes).text,
           mp_noun_amount(blocks, "block").text,
           mp_place_phrase(&site->origin->place, site->tag, columns).text, mark);
}

static bool is_holder(const struct mp_process_report *process, const struct mp_site_summary *site)
{
    return site->peak_bytes > 0 && (int)site->device == process->main_device &&
           mp_is_device_memory(site->kind);
}

/* A holder that leaked just what it held is marked, and so is not listed again as a leak. */
static void say_holders(struct mp_screen *screen, const struct mp_process_report *process,
                        size_t most, struct listed *leaks)
{
    size_t count = 0;
    uint64_t other_bytes = 0;
    for (size_t i = 0; i < process->sites.count; i++) {
        const struct mp_site_summary *site = &process->sites.items[i];
        if (!is_holder(process, site))
            continue;
        if (count == 0)
            mp_say(screen, 0, "Held at that instant by");
        if (++count > most) {
            other_bytes += site->peak_bytes;
            continue;
        }
        bool is_leak = site->leaked_bytes == site->peak_bytes;
        if (is_leak)
            leaks->sites[leaks->count++] = site;
        say_site(screen, site, site->peak_bytes, site->peak_blocks, is_leak ? LEAK_MARK : "");
    }
    if (count > most)
        mp_say(screen, 2, "  %10s %13s  %s", mp_size_format(other_bytes).text, "",
               mp_noun_amount(count - most, "other call site").text);
}

static const struct mp_site_summary *next_leak(const struct mp_process_report *process,
                                               const struct listed *leaks)
{
    const struct mp_site_summary *largest = NULL;
    for (size_t i = 0; i < process->sites.count; i++) {
        const struct mp_site_summary *site = &process->sites.items[i];
        bool is_new = site->leaked_bytes > (largest ? largest->leaked_bytes : 0);
        for (size_t j = 0; is_new && j < leaks->count; j++)
            is_new = leaks->sites[j] != site;
        if (is_new)
            largest = site;
    }
    return largest;
}

static void say_leaks(struct mp_screen *screen, const struct mp_process_report *process,
                      size_t most, struct listed *leaks)
{
    if (!next_leak(process, leaks))
        return;
    uint64_t bytes = 0;
    size_t sites = 0;
    for (size_t i = 0; i < process->sites.count; i++) {
        bytes += process->sites.items[i].leaked_bytes;
        sites += process->sites.items[i].leaked_bytes > 0;
    }
    if (sites == 1)
        mp_say(screen, 0, "Never freed");
    else
        mp_say(screen, 2, "Never freed: %s from %s, %s", mp_size_format(bytes).text,
               mp_noun_amount(sites, "call site").text,
               leaks->count > 0 || sites > most ? "among them" : "which are");
    for (size_t i = 0; i < most; i++) {
        const struct mp_site_summary *site = next_leak(process, leaks);
        if (!site)
            return;
        leaks->sites[leaks->count++] = site;
        say_site(screen, site, site->leaked_bytes, site->leaked_blocks, "");
    }
}

void mp_say_memory(struct mp_screen *screen, const struct mp_report *report,
                   const struct mp_detail *detail)
{
    const struct mp_process_report *process = &report->processes.items[report->main_process];
    struct listed leaks = {.count = 0};
    if (process->main_device >= 0)
        say_balance(screen, &process->recording, process->main_device);
    say_holders(screen, process, detail->holders, &leaks);
    say_other_peaks(screen, process);
    say_leaks(screen, process, detail->leaks, &leaks);
}
