/* Time lost by cause, and the slow waits. */
#include "report/text_sections.h"

#include <ctype.h>
#include <inttypes.h>

#define KERNEL_COLUMNS 44
#define LIBRARY_COLUMNS 28
#define PLACE_COLUMNS 64
#define WAIT_INDENT 12
/* A part below this share of its whole is only counted among the rest. */
#define SMALLEST_SHARE 100

struct waits {
    /* The longest of each sort. */
    const struct mp_stall *stalls[MP_MOST_LISTED];
    size_t count;
};

/* "18.1 ms the legacy default stream, 200 us the kernel's own run", the largest first. */
static struct mp_phrase list_parts(const uint64_t *parts, size_t count)
{
    uint64_t left[MP_CAUSES] = {0};
    uint64_t total = 0;
    for (size_t cause = 0; cause < count; cause++) {
        left[cause] = parts[cause];
        total += parts[cause];
    }
    struct mp_phrase list = {""};
    uint64_t rest = 0;
    for (size_t i = 0; i < count; i++) {
        size_t most = 0;
        for (size_t cause = 0; cause < count; cause++)
            most = left[cause] > left[most] ? cause : most;
        const char *label = mp_cause_terms[most].label;
        if (left[most] > 0 && (left[most] >= total / SMALLEST_SHARE || most == MP_CAUSE_OWN_RUN))
            mp_phrase_add(&list, "%s%c%s %s", *list.text ? ", " : "",
                          tolower((unsigned char)*label), label + 1,
                          mp_time_amount(left[most]).text);
        else
            rest += left[most];
        left[most] = 0;
    }
    if (rest > 0)
        mp_phrase_add(&list, ", the rest %s", mp_time_amount(rest).text);
    return list;
}

static void add_actor(struct mp_phrase *phrase, const struct mp_recording *recording,
                      const struct mp_actor *actor)
{
    const struct mp_recorded_stream *stream = &recording->streams.items[actor->stream];
    mp_phrase_add(phrase, "%s", *actor->name ? mp_clip(actor->name, KERNEL_COLUMNS).text : "work");
    if (actor->stream > 0 && stream->kind == MP_STREAM_LEGACY)
        mp_phrase_add(phrase, " on the default stream");
    else if (actor->stream > 0)
        mp_phrase_add(phrase, " on stream %" PRIu32, stream->number);
}

static void say_blocker(struct mp_screen *screen, const struct mp_recording *recording,
                        const struct mp_stall *stall)
{
    const struct mp_actor *blocker = &stall->blocker;
    if (!*blocker->name && blocker->stream == 0)
        return;
    struct mp_phrase who = {""};
    add_actor(&who, recording, blocker);
    if (*blocker->library)
        mp_phrase_add(&who, ", from %s", mp_clip(blocker->library, LIBRARY_COLUMNS).text);
    mp_say(screen, WAIT_INDENT, "%*sBehind %s%s", WAIT_INDENT, "",
           stall->cause == MP_CAUSE_OTHER_PROCESS ? "the process " : "", who.text);
}

static bool is_alike(const struct mp_stall *a, const struct mp_stall *b)
{
    return a->cause == b->cause && strcmp(a->kernel.name, b->kernel.name) == 0 &&
           strcmp(a->blocker.name, b->blocker.name) == 0;
}

static const struct mp_stall *next_sort(const struct mp_process_report *process,
                                        const struct waits *waits)
{
    const struct mp_stall *longest = NULL;
    for (size_t i = 0; i < process->stalls.count; i++) {
        const struct mp_stall *stall = &process->stalls.items[i];
        bool is_new =
            !stall->is_ordinary && (!longest || stall->nanoseconds > longest->nanoseconds);
        for (size_t j = 0; is_new && j < waits->count; j++)
            is_new = !is_alike(waits->stalls[j], stall);
        if (is_new)
            longest = stall;
    }
    return longest;
}

static size_t count_alike(const struct mp_process_report *process, const struct mp_stall *stall)
{
    size_t count = 0;
    for (size_t i = 0; i < process->stalls.count; i++)
        count +=
            !process->stalls.items[i].is_ordinary && is_alike(&process->stalls.items[i], stall);
    return count;
}

static bool is_cure_given(const struct mp_report *report, const struct waits *waits,
                          const char *cure)
{
    bool is_given = !*cure;
    for (size_t i = 0; i < report->finding_count; i++)
        is_given = is_given || strstr(report->findings[i].fix, cure);
    for (size_t i = 0; i < waits->count; i++)
        is_given = is_given || strcmp(waits->stalls[i]->cure, cure) == 0;
    return is_given;
}

static void say_wait(struct mp_screen *screen, const struct mp_process_report *process,
                     const struct mp_stall *stall)
{
    struct mp_phrase what = {"for "};
    add_actor(&what, &process->recording, &stall->kernel);
    if (stall->stack > 0) {
        const struct mp_place *place = &mp_origin_of(process->symbols, stall->stack)->place;
        mp_phrase_add(&what, ", in %s", mp_place_phrase(place, "", PLACE_COLUMNS).text);
    }
    size_t count = count_alike(process, stall);
    if (count > 1)
        mp_phrase_add(&what, " (longest of %s%s)", mp_count_amount(count).text,
                      process->stall_count > process->stalls.count ? " kept" : "");
    mp_say(screen, WAIT_INDENT, "  %8s  %s", mp_time_amount(stall->nanoseconds).text, what.text);
    mp_say(screen, WAIT_INDENT, "%*s%s: %s", WAIT_INDENT, "",
           stall->is_estimate ? "Estimated parts" : "Parts",
           list_parts(stall->parts, MP_STALL_CAUSES).text);
    say_blocker(screen, &process->recording, stall);
}

void mp_say_time(struct mp_screen *screen, const struct mp_report *report,
                 const struct mp_detail *detail)
{
    const struct mp_process_report *process = &report->processes.items[report->main_process];
    struct waits waits = {.count = 0};
    const struct mp_stall *stall = next_sort(process, &waits);
    bool has_loss = mp_all_lost_nanoseconds(process) > 0;
    if (has_loss || stall)
        mp_say_gap(screen);
    if (has_loss)
        mp_say(screen, 2, "Time lost: %s", list_parts(process->lost_nanoseconds, MP_CAUSES).text);
    if (stall)
        mp_say(screen, 0, "Slow waits");
    for (; stall && waits.count < detail->stalls; stall = next_sort(process, &waits)) {
        say_wait(screen, process, stall);
        if (!is_cure_given(report, &waits, stall->cure))
            mp_say(screen, WAIT_INDENT, "%*sCure: %s", WAIT_INDENT, "", stall->cure);
        waits.stalls[waits.count++] = stall;
    }
    if (stall)
        mp_say(screen, 2, "  Other waits, of up to %s, are in --html and --json",
               mp_time_amount(stall->nanoseconds).text);
}
