#include "check/findings.h"

#include "os/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "millpond check: "

/* Our own calls lie above the program's. */
#define MOST_OWN_CALLS 12

/* A bug in a loop would otherwise bury the first finding, which is the one to mend. */
#define MOST_FINDINGS_PRINTED 20
#define MOST_LEAKS_PRINTED 10

static _Atomic uint64_t *shared_count;

void mp_findings_count_in(_Atomic uint64_t *counter)
{
    shared_count = counter;
}

struct mp_trail mp_trail_from(const void *caller)
{
    void *calls[MOST_OWN_CALLS + MP_TRAIL_CALLS];
    size_t count = mp_os_backtrace(calls, sizeof calls / sizeof *calls);
    size_t first = 0;
    while (first < count && calls[first] != caller)
        first++;
    struct mp_trail trail = {{caller}};
    for (size_t i = 1; i < MP_TRAIL_CALLS && first + i < count; i++)
        trail.calls[i] = calls[first + i];
    return trail;
}

/* Names come from files, and must not act on a terminal. */
static void print_trail(const char *title, const struct mp_trail *trail)
{
    fprintf(stderr, "  %s\n", title);
    for (size_t i = 0; i < MP_TRAIL_CALLS && trail->calls[i]; i++) {
        char name[1024];
        mp_os_name_call(trail->calls[i], name, sizeof name);
        for (char *letter = name; *letter; letter++) {
            if ((unsigned char)*letter < ' ' || *letter == '\x7F')
                *letter = '?';
        }
        fprintf(stderr, "    %s\n", name);
        if (strncmp(name, "main ", strlen("main ")) == 0)
            break;
    }
}

/* Counts a finding, and says whether to print it. */
static bool begin_finding(void)
{
    static uint64_t count;
    if (shared_count)
        atomic_fetch_add(shared_count, 1);
    if (++count == MOST_FINDINGS_PRINTED + 1)
        fputs(PREFIX "further findings are not printed\n", stderr);
    return count <= MOST_FINDINGS_PRINTED;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void print_block(const struct mp_checked *block)
{
    const struct mp_extent *extent = &block->extent;
    fprintf(stderr, "a %s block of %" PRIu64 " byte%s at 0x%" PRIx64 "\n",
            extent->is_host ? "host" : "device", extent->bytes, plural(extent->bytes),
            extent->address);
    print_trail("allocated at", &block->allocated_at);
    if (block->freed_at.calls[0])
        print_trail(block->has_left_home ? "freed, on another stream, at" : "freed at",
                    &block->freed_at);
}

void mp_report_damage(const struct mp_checked *block, struct mp_damage damage)
{
    if (!begin_finding())
        return;
    int64_t first = (int64_t)(damage.first - block->extent.address);
    int64_t last = (int64_t)(damage.last - block->extent.address);
    const char *kind = first < 0 ? "underrun" : "overrun";
    /* The damage looks the same whether the write came too late or the free too early. */
    if (first >= 0 && (uint64_t)first < block->extent.bytes)
        kind = block->free_named_a_stream ? "write after free, or free on the wrong stream"
                                          : "write after free";
    fprintf(stderr,
            PREFIX "%s: %" PRIu64 " byte%s changed, at offsets %" PRId64 " to %" PRId64 " of ",
            kind, damage.bytes, plural(damage.bytes), first, last);
    print_block(block);
}

void mp_report_double_free(const struct mp_checked *block, const struct mp_trail *again)
{
    if (!begin_finding())
        return;
    fputs(PREFIX "double free of ", stderr);
    print_block(block);
    print_trail("freed again at", again);
}

struct leak {
    struct mp_trail trail;
    uint64_t bytes;
    uint64_t blocks;
};

/* Returns how many there are. Without `leaks` it only counts. */
static size_t collect(struct leak *leaks, uint64_t *bytes)
{
    size_t count = 0;
    *bytes = 0;
    for (struct mp_ward *ward = mp_wards(); ward; ward = ward->older) {
        MP_LIST_EACH (link, &ward->live) {
            const struct mp_checked *block = mp_checked_of(link);
            if (leaks)
                leaks[count] = (struct leak){block->allocated_at, block->extent.bytes, 1};
            *bytes += block->extent.bytes;
            count++;
        }
    }
    return count;
}

static int by_trail(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct mp_trail));
}

static int largest_first(const void *left, const void *right)
{
    uint64_t left_bytes = ((const struct leak *)left)->bytes;
    uint64_t right_bytes = ((const struct leak *)right)->bytes;
    return (left_bytes < right_bytes) - (left_bytes > right_bytes);
}

/* Sums the leaks of each trail, and returns how many trails there are. */
static size_t merge(struct leak *leaks, size_t count)
{
    qsort(leaks, count, sizeof *leaks, by_trail);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (by_trail(&leaks[last], &leaks[i]) != 0) {
            leaks[++last] = leaks[i];
        } else {
            leaks[last].bytes += leaks[i].bytes;
            leaks[last].blocks++;
        }
    }
    qsort(leaks, last + 1, sizeof *leaks, largest_first);
    return last + 1;
}

void mp_report_leaks(void)
{
    uint64_t bytes = 0;
    size_t count = collect(NULL, &bytes);
    if (count == 0)
        return;
    fprintf(stderr, PREFIX "leaks: %s in %zu block%s, never freed\n", mp_size_format(bytes).text,
            count, plural(count));
    struct leak *leaks = malloc(count * sizeof *leaks);
    size_t places = leaks ? merge(leaks, collect(leaks, &bytes)) : 0;
    for (size_t i = 0; i < places && i < MOST_LEAKS_PRINTED; i++) {
        char title[96];
        snprintf(title, sizeof title, "%s in %" PRIu64 " block%s, allocated at",
                 mp_size_format(leaks[i].bytes).text, leaks[i].blocks, plural(leaks[i].blocks));
        print_trail(title, &leaks[i].trail);
    }
    if (places > MOST_LEAKS_PRINTED)
        fprintf(stderr, "  and %zu more place%s\n", places - MOST_LEAKS_PRINTED,
                plural(places - MOST_LEAKS_PRINTED));
    free(leaks);
}
