#include "cli/doctor_verdict.h"

#include <stdarg.h>

/* Timings on a shared machine wander by a tenth or more, so a win must be clearer than that. */
#define CLEAR_GAIN 1.25
/*
 * Uncached memory reads 18 times slower on a Tegra board, and cached memory within a factor of
 * two. Between these two ratios the attributes decide.
 */
#define SURELY_UNCACHED 4.0
#define SURELY_CACHED 2.0

struct judge {
    const struct mp_doctor_report *report;
    struct mp_doctor_verdict verdict;
};

MP_PRINTF(4, 5)
static void find(struct judge *judge, const char *topic, const char *answer, const char *format,
                 ...)
{
    MP_ASSERT(judge->verdict.count < MP_DOCTOR_MAX_FINDINGS);
    struct mp_doctor_finding *finding = &judge->verdict.findings[judge->verdict.count++];
    finding->topic = topic;
    finding->answer = answer;
    va_list values;
    va_start(values, format);
    vsnprintf(finding->text, sizeof finding->text, format, values);
    va_end(values);
}

/* Some passes, as a set of bits. */
enum work {
    READING = 1 << MP_SPEED_READ,
    WRITING = 1 << MP_SPEED_WRITE,
    SENDING = WRITING | 1 << MP_SPEED_UPLOAD,
    COPYING = 1 << MP_SPEED_UPLOAD | 1 << MP_SPEED_DOWNLOAD,
    COPYING_2D = 1 << MP_SPEED_UPLOAD_2D | 1 << MP_SPEED_DOWNLOAD_2D,
    ROUND_TRIP = SENDING | COPYING | READING
};

/* The bytes a second that get through all of the work, or 0 if a figure is missing. */
static double speed_of(const struct judge *judge, enum mp_doctor_memory memory, enum work work)
{
    const double *speeds = judge->report->memories[memory].bytes_per_second;
    double seconds = 0;
    for (unsigned i = 0; i < MP_SPEED_COUNT; i++) {
        if (!(work & 1U << i))
            continue;
        if (speeds[i] <= 0)
            return 0;
        seconds += 1 / speeds[i];
    }
    return 1 / seconds;
}

/* How many times as fast the work is in `memory` as in `other`, or 0 if a figure is missing. */
static double gain_of(const struct judge *judge, enum mp_doctor_memory memory,
                      enum mp_doctor_memory other, enum work work)
{
    double base = speed_of(judge, other, work);
    return base > 0 ? speed_of(judge, memory, work) / base : 0;
}

/* The fastest for the work among the memories before `end`. A tie goes to the earliest. */
static enum mp_doctor_memory fastest(const struct judge *judge, enum mp_doctor_memory end,
                                     enum work work)
{
    enum mp_doctor_memory best = MP_PROBED_PINNED;
    for (enum mp_doctor_memory memory = 0; memory < end; memory++) {
        if (speed_of(judge, memory, work) > speed_of(judge, best, work))
            best = memory;
    }
    return best;
}

static struct mp_doctor_figure times(double ratio)
{
    struct mp_doctor_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f times", ratio < 9.95, ratio);
    return figure;
}

static double read_slowdown(const struct judge *judge, enum mp_doctor_memory memory)
{
    return gain_of(judge, MP_PROBED_PAGEABLE, memory, READING);
}

static bool attributes_promise_cache(const struct judge *judge)
{
    return judge->report->choices[MILLPOND_HOST_READ_WRITE].kind_by_use != MILLPOND_KIND_PAGEABLE;
}

static bool is_uncached(const struct judge *judge, enum mp_doctor_memory memory)
{
    double bound = attributes_promise_cache(judge) ? SURELY_UNCACHED : SURELY_CACHED;
    return read_slowdown(judge, memory) >= bound;
}

static bool is_integrated(const struct judge *judge)
{
    return mp_doctor_has(judge->report, MP_FEATURE_INTEGRATED);
}

static void judge_read_write(struct judge *judge)
{
    double slowdown = read_slowdown(judge, MP_PROBED_PINNED);
    double gain = gain_of(judge, MP_PROBED_PINNED, MP_PROBED_PAGEABLE, COPYING);
    if (is_uncached(judge, MP_PROBED_PINNED))
        find(judge, "read_write", "pageable",
             "Keep data that the CPU reads in pageable memory. Pinned memory is uncached here: the "
             "CPU reads it at %s, %s slower.",
             mp_doctor_format_speed(speed_of(judge, MP_PROBED_PINNED, READING)).text,
             times(slowdown).text);
    else if (slowdown > 0 && gain >= CLEAR_GAIN)
        find(judge, "read_write", "pinned",
             "Keep data that the CPU reads in pinned memory. It is cached here, and copies %s as "
             "fast as pageable memory.",
             times(gain).text);
    else if (slowdown > 0)
        find(judge, "read_write", "pinned",
             "Keep data that the CPU reads in pinned memory. It is cached here.");
    else if (*judge->report->memories[MP_PROBED_PINNED].unavailable.text)
        find(judge, "read_write", "pageable", "Use pageable memory: there is no pinned memory.");
}

/* Whether a read-write block would be of the wrong kind, by the attributes or by the variable. */
static void judge_attributes(struct judge *judge)
{
    if (read_slowdown(judge, MP_PROBED_PINNED) == 0)
        return;
    bool promise_cache = attributes_promise_cache(judge);
    const struct mp_doctor_choice *choice = &judge->report->choices[MILLPOND_HOST_READ_WRITE];
    enum mp_doctor_memory chosen = mp_doctor_memory_of(choice->kind);
    if (promise_cache == is_uncached(judge, MP_PROBED_PINNED)) {
        enum mp_doctor_memory right = promise_cache ? MP_PROBED_PAGEABLE : MP_PROBED_PINNED;
        const char *key = mp_doctor_memories[right].key;
        find(judge, "host_kind", key,
             "Measurement disagrees with the attributes, by which pinned memory should be %s. %s "
             "MILLPOND_HOST_KIND=%s.",
             promise_cache ? "cached" : "uncached", chosen == right ? "Keep" : "Set", key);
    } else if (choice->kind != choice->kind_by_use &&
               (chosen == MP_PROBED_PAGEABLE || is_uncached(judge, chosen))) {
        find(judge, "host_kind", "unset",
             "Unset MILLPOND_HOST_KIND. It forces %s memory, which is slower here than what "
             "Millpond would choose.",
             mp_doctor_memories[chosen].label);
    }
}

/* Pinned memory unless another clearly beats it, because only its copies never block. */
static enum mp_doctor_memory best_for_sending(const struct judge *judge)
{
    enum mp_doctor_memory best = MP_PROBED_PINNED;
    if (gain_of(judge, MP_PROBED_WRITE_COMBINED, best, SENDING) >= CLEAR_GAIN)
        best = MP_PROBED_WRITE_COMBINED;
    /* Pageable memory makes an extra pass, so it can win only where the rest is slow to write. */
    if (gain_of(judge, MP_PROBED_PAGEABLE, best, WRITING) < SURELY_CACHED)
        return best;
    if (gain_of(judge, MP_PROBED_PAGEABLE, best, SENDING) >= CLEAR_GAIN)
        best = MP_PROBED_PAGEABLE;
    if (gain_of(judge, MP_PROBED_STAGED, best, SENDING) >= CLEAR_GAIN)
        best = MP_PROBED_STAGED;
    return best;
}

/* The end of the finding on uploads: how `best` compares with what the attributes choose. */
static const char *remark_on_upload_choice(const struct judge *judge, enum mp_doctor_memory best)
{
    millpond_host_kind kind = judge->report->choices[MILLPOND_HOST_UPLOAD_ONLY].kind_by_use;
    enum mp_doctor_memory expected = mp_doctor_memory_of(kind);
    if (expected == best || (expected == MP_PROBED_PAGEABLE && best == MP_PROBED_STAGED))
        return "";
    double gain = gain_of(judge, best, expected, SENDING);
    if (gain >= CLEAR_GAIN)
        return " That disagrees with the attributes, by which MILLPOND_HOST_UPLOAD_ONLY gets a "
               "slower kind.";
    return gain > 0 && expected == MP_PROBED_WRITE_COMBINED
               ? " The attributes favour write-combined memory, which does no harm unless the CPU "
                 "reads it."
               : "";
}

static void judge_upload_only(struct judge *judge)
{
    if (speed_of(judge, MP_PROBED_PINNED, SENDING) == 0)
        return;
    enum mp_doctor_memory best = best_for_sending(judge);
    const char *remark = remark_on_upload_choice(judge, best);
    if (best == MP_PROBED_PINNED) {
        bool is_compared = speed_of(judge, MP_PROBED_WRITE_COMBINED, SENDING) > 0;
        find(judge, "upload_only", "pinned",
             "For data that the CPU only writes, use pinned memory.%s%s",
             is_compared ? " Write-combined memory is not clearly faster." : "", remark);
        return;
    }
    const struct mp_doctor_name *name =
        &mp_doctor_memories[best == MP_PROBED_STAGED ? MP_PROBED_PAGEABLE : best];
    find(judge, "upload_only", name->key,
         "For data that the CPU only writes, use %s memory%s: filling and uploading it is %s as "
         "fast as with pinned memory.%s",
         name->label, best == MP_PROBED_STAGED ? " and millpond_upload" : "",
         times(gain_of(judge, best, MP_PROBED_PINNED, SENDING)).text, remark);
}

static void judge_zero_copy(struct judge *judge)
{
    if (*judge->report->memories[MP_PROBED_MAPPED].unavailable.text)
        find(judge, "zero_copy", "unavailable", "Zero-copy is not possible here.");
    else if (is_uncached(judge, MP_PROBED_MAPPED))
        find(judge, "zero_copy", "uncached",
             "Use zero-copy memory only for data that the CPU hardly reads: it is uncached.");
    else if (read_slowdown(judge, MP_PROBED_MAPPED) > 0)
        find(judge, "zero_copy", "cached", "Zero-copy memory is cached. %s",
             is_integrated(judge) ? "The GPU shares the CPU's memory, so it saves both copies."
                                  : "Kernels reach it over the bus, so it suits data used once.");
}

/*
 * Managed memory needs no copies, but is charged for them in place of the cache maintenance that
 * a kernel's launch would cause.
 */
static void judge_managed(struct judge *judge)
{
    enum mp_doctor_memory rival = fastest(judge, MP_PROBED_MANAGED, ROUND_TRIP);
    double gain = gain_of(judge, MP_PROBED_MANAGED, rival, ROUND_TRIP);
    if (!is_integrated(judge) || gain == 0)
        return;
    if (gain >= CLEAR_GAIN)
        find(judge, "managed", "yes",
             "Managed memory (cudaMallocManaged) wins for data that both sides use: a round trip "
             "is %s as fast as with the next best (%s).%s",
             times(gain).text, mp_doctor_memories[rival].label,
             mp_doctor_has(judge->report, MP_FEATURE_CONCURRENT_MANAGED_ACCESS)
                 ? ""
                 : " The CPU must not touch it while a kernel runs.");
    else
        find(judge, "managed", "no",
             "Managed memory does not win: a round trip is %s as fast as with the best other (%s).",
             times(gain).text, mp_doctor_memories[rival].label);
}

static void judge_fast_copy(struct judge *judge)
{
    double flat = gain_of(judge, MP_PROBED_STAGED, MP_PROBED_PAGEABLE, COPYING);
    double rows = gain_of(judge, MP_PROBED_STAGED, MP_PROBED_PAGEABLE, COPYING_2D);
    if (flat == 0)
        return;
    char gains[128];
    int length = snprintf(gains, sizeof gains, "large pageable copies run %s as fast when staged",
                          times(flat).text);
    if (rows > 0)
        snprintf(gains + length, sizeof gains - (size_t)length, ", and 2D ones %s",
                 times(rows).text);
    if (flat >= CLEAR_GAIN)
        find(judge, "fast_copy", "yes", "`millpond run --fast-copy` is worth it: %s.", gains);
    else if (rows >= CLEAR_GAIN)
        find(judge, "fast_copy", "only_2d",
             "`millpond run --fast-copy` is worth it only for image regions: %s.", gains);
    else
        find(judge, "fast_copy", "no", "`millpond run --fast-copy` is not worth it: %s.", gains);
}

struct mp_doctor_verdict mp_doctor_judge(const struct mp_doctor_report *report)
{
    struct judge judge = {.report = report};
    if (!report->is_examined)
        return judge.verdict;
    if (report->is_emulated) {
        find(&judge, "measurement", "emulated",
             "This driver is Millpond's emulator, so the times and speeds mean nothing. For "
             "advice, take it off LD_LIBRARY_PATH and run on a GPU.");
        return judge.verdict;
    }
    judge_read_write(&judge);
    judge_attributes(&judge);
    judge_upload_only(&judge);
    judge_zero_copy(&judge);
    judge_managed(&judge);
    judge_fast_copy(&judge);
    if (report->skip_count > 0)
        find(&judge, "measurement", "incomplete",
             "Some measurements were skipped, so advice may be missing. Run again when the "
             "machine is idle.");
    return judge.verdict;
}
