/*
 * What a set of recordings shows. The text, JSON, HTML and Perfetto forms print this and judge
 * nothing. No text in it is NULL, and any may hold any bytes of the program's, so each form
 * escapes.
 */
#ifndef MILLPOND_REPORT_REPORT_H
#define MILLPOND_REPORT_REPORT_H

#include "report/symbols.h"

/* The allocations from one place, of one kind, with one tag, on one device. */
struct mp_site_summary {
    const struct mp_origin *origin;
    /* One of its stacks. */
    uint32_t stack;
    const char *tag;
    enum mp_memory_kind kind;
    uint32_t device;
    uint64_t allocations;
    uint64_t allocated_bytes;
    /* Live at the instant of its device's peak. */
    uint64_t peak_bytes;
    uint64_t peak_blocks;
    /* Never freed, in a process that was seen to exit. */
    uint64_t leaked_bytes;
    uint64_t leaked_blocks;
    /* In its allocations and in the frees of its blocks. */
    uint64_t nanoseconds;
};

/* The parts of a slow wait, and then the other ways in which calls lose time. */
enum mp_cause {
    MP_CAUSE_OWN_RUN,
    MP_CAUSE_OWN_STREAM,
    MP_CAUSE_EVENT,
    MP_CAUSE_LEGACY_STREAM,
    MP_CAUSE_BUSY_GPU,
    MP_CAUSE_OTHER_PROCESS,
    MP_CAUSE_LOADING,
    MP_CAUSE_FULL_QUEUE,
    /* The recording's own cost. */
    MP_CAUSE_RECORDING,
    MP_CAUSE_UNEXPLAINED,
    MP_STALL_CAUSES,
    MP_CAUSE_ALLOCATING = MP_STALL_CAUSES,
    MP_CAUSE_WAITING_FREES,
    MP_CAUSE_PAGEABLE_COPIES,
    MP_CAUSE_RAGGED_COPIES,
    MP_CAUSES
};

static inline enum mp_cause mp_cause_of_overhead(enum mp_overhead_kind kind)
{
    if (kind == MP_OVERHEAD_LOADING)
        return MP_CAUSE_LOADING;
    return kind == MP_OVERHEAD_FULL_QUEUE ? MP_CAUSE_FULL_QUEUE : MP_CAUSE_RECORDING;
}

/* A JSON key that never changes, a few words for a table, and a sentence for a glossary. */
struct mp_term {
    const char *key;
    const char *label;
    const char *meaning;
};

extern const struct mp_term mp_cause_terms[MP_CAUSES];
extern const struct mp_term mp_row_terms[MP_ROWS];
extern const struct mp_term mp_memory_terms[MP_MEMORY_KINDS];

/* A kernel, or a copy or fill on the GPU. `name` is "" if there is none. */
struct mp_actor {
    const char *name;
    /* An index of the recording's streams. */
    uint32_t stream;
    /* The framework that launched it, or else the library; or "". */
    const char *library;
};

/*
 * A slow wait of the host's, with the launch of the kernel that it waited for if that was slow too.
 */
struct mp_stall {
    uint64_t start;
    uint64_t end;
    /* What the thread spent in those calls. The parts add up to it. */
    uint64_t nanoseconds;
    uint64_t parts[MP_STALL_CAUSES];
    uint32_t thread;
    uint32_t stack;
    /* The largest part. */
    enum mp_cause cause;
    /* The cause is inferred, not observed. */
    bool is_estimate;
    /*
     * No fault: as in any program that keeps a GPU busy, or the recording's doing, or unexplained.
     */
    bool is_ordinary;
    struct mp_actor kernel;
    /* For another process, `name` is that process. */
    struct mp_actor blocker;
    /* A static sentence, or "". */
    const char *cure;
};

/* Only the longest stalls are kept, those that are not ordinary first. All count in the totals. */
#define MP_MOST_STALLS 1000

struct mp_process_report {
    struct mp_recording recording;
    struct mp_symbols *symbols;
    /* By bytes at the peak, then by time. */
    MP_ARRAY(struct mp_site_summary) sites;
    /* The site of each block. */
    uint32_t *block_sites;
    MP_ARRAY(struct mp_stall) stalls;
    uint64_t stall_count;
    /* So many waits overlap that some were followed only part of the way. */
    bool has_unfollowed_waits;
    /* Summed over threads. It leaves out ordinary waits, and a kernel's own run. */
    uint64_t lost_nanoseconds[MP_CAUSES];
    uint64_t kernel_count;
    /* The device on which it held most, or -1 if it held nothing. */
    int main_device;
};

/* What the driver shows. Like every sum of a file's numbers, it wraps if they are absurd. */
static inline int64_t mp_shown_bytes(const struct mp_balance *balance)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < MP_ROWS; row++)
        sum += (uint64_t)balance->rows[row];
    return (int64_t)sum;
}

/* On the main device; all zero without one. */
static inline struct mp_balance mp_main_peak(const struct mp_process_report *process)
{
    struct mp_balance none = {0};
    return process->main_device < 0 ? none : process->recording.memory[process->main_device].peak;
}

static inline uint64_t mp_all_lost_nanoseconds(const struct mp_process_report *process)
{
    uint64_t sum = 0;
    for (size_t cause = 0; cause < MP_CAUSES; cause++)
        sum += process->lost_nanoseconds[cause];
    return sum;
}

static inline uint64_t mp_peak_requested_bytes(const struct mp_process_report *process)
{
    return (uint64_t)mp_main_peak(process).rows[MP_ROW_REQUESTED];
}

#define MP_MOST_FINDINGS 3

struct mp_finding {
    /* For JSON; it never changes. */
    const char *key;
    /* An index of the processes. */
    size_t process;
    /* Its cost; either may be 0. */
    uint64_t nanoseconds;
    uint64_t bytes;
    bool is_estimate;
    const struct mp_origin *origin;
    /* A few words; then whole sentences, which give the cost but not the place. */
    char title[80];
    char text[640];
    char fix[400];
};

struct mp_sentence {
    char text[400];
};

struct mp_report {
    /* By rank, host and pid. There is at least one. */
    MP_ARRAY(struct mp_process_report) processes;
    /* The one that a short report shows in detail. */
    size_t main_process;
    struct mp_sentence verdict;
    /* The dearest first. */
    struct mp_finding findings[MP_MOST_FINDINGS];
    size_t finding_count;
    /* What was not observed, and how a recording ended early. */
    MP_ARRAY(struct mp_sentence) caveats;
};

/* Fills in `sites` and `block_sites` from the recording and its symbols. False without memory. */
bool mp_sites_gather(struct mp_process_report *process);

/* A failure names the file in the problem, and leaves nothing to release. */
bool mp_report_make(char *const *paths, size_t count, struct mp_report *report,
                    struct mp_problem *problem);

void mp_report_release(struct mp_report *report);

#endif
