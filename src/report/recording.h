/*
 * One process's recording, loaded. Loading checks every number that points elsewhere, and that no
 * interval ends before it starts, so the rest of the report need not. Times count from the
 * process's record, and none is before it.
 */
#ifndef MILLPOND_REPORT_RECORDING_H
#define MILLPOND_REPORT_RECORDING_H

#include "trace/array.h"
#include "trace/format.h"
#include "trace/problem.h"

#define MP_NEVER UINT64_MAX

struct mp_module {
    const char *path;
    const char *build_id;
};

struct mp_stack {
    /* Where its frames start among the recording's. */
    size_t first;
    uint32_t count;
};

/* Item 0 of the streams stands for no stream, and is the only one whose `number` is 0. */
struct mp_recorded_stream {
    /* As the file, CUDA and other tools number it. */
    uint32_t number;
    /* 0 if the stream has no record. */
    uint32_t context;
    uint32_t device;
    int32_t priority;
    enum mp_stream_record_kind kind;
};

struct mp_recorded_device {
    bool is_present;
    const char *name;
    uint64_t total_bytes;
    uint32_t flags;
    /* Whether it ever had another process, and the last such that could be named; or 0 and "". */
    bool had_neighbours;
    uint32_t neighbour_pid;
    const char *neighbour_name;
};

/* Whether blocks of this kind are in a device's rows. */
static inline bool mp_is_device_memory(unsigned kind)
{
    return kind != MP_MEMORY_MANAGED && kind < MP_MEMORY_PINNED;
}

/* Whether the address of such a block is one, and not a handle or a number. */
static inline bool mp_has_address(unsigned kind)
{
    return kind != MP_MEMORY_ARRAY && kind != MP_MEMORY_VIRTUAL;
}

/* An allocation of the program's that succeeded, with its last free. In order of allocation. */
struct mp_recorded_block {
    uint64_t address;
    uint64_t bytes;
    /* When its allocation returned, and when its last free did, its context ended, or MP_NEVER. */
    uint64_t born;
    uint64_t died;
    uint32_t stack;
    uint32_t tag;
    /* An index of the streams. */
    uint32_t stream;
    uint8_t device;
    /* An mp_memory_kind, and MP_BLOCK_*. */
    uint8_t kind;
    uint8_t flags;
    /* Its context ended, with no free. */
    bool was_abandoned;
};

/* A call of the program's, in the order of the file. */
struct mp_recorded_call {
    uint64_t start;
    uint64_t end;
    /*
     * An allocation or free: its block's index, or MP_NEVER for a free of an unknown block. A
     * failed allocation or a copy: its bytes. A wait or event record: its object.
     */
    uint64_t object;
    uint32_t thread;
    uint32_t stack;
    /* An index of the streams. */
    uint32_t stream;
    /* MP_RECORD_ALLOCATION, _FREE, _COPY, _WAIT, _EVENT or _LAUNCH, with its kind and its flags. */
    uint8_t type;
    uint8_t kind;
    uint8_t flags;
};

/* Sorted by stream, then by start. */
struct mp_recorded_work {
    /* 0 if unknown. Otherwise queued <= submitted <= start. */
    uint64_t queued;
    uint64_t submitted;
    uint64_t start;
    uint64_t end;
    /* An index of the streams, never 0. */
    uint32_t stream;
    uint32_t name;
    enum mp_work_kind kind;
};

/* Sorted by thread, then by start. */
struct mp_recorded_overhead {
    uint64_t start;
    uint64_t end;
    uint32_t thread;
    enum mp_overhead_kind kind;
};

/* These add up to what the driver shows for a device. */
enum mp_row {
    MP_ROW_REQUESTED,
    MP_ROW_ROUNDING,
    MP_ROW_PENDING,
    MP_ROW_IDLE,
    MP_ROW_CONTEXT,
    MP_ROW_OTHERS,
    /* The only one that can be negative. */
    MP_ROW_UNEXPLAINED,
    MP_ROWS
};

struct mp_balance {
    uint64_t time;
    int64_t rows[MP_ROWS];
};

/*
 * The most that the timeline of a device has. Each is the highest balance of its stretch of time.
 */
#define MP_TIMELINE_POINTS 2048

/* A device's memory. Managed memory is in no row, since where it lies is not recorded. */
struct mp_device_memory {
    /* The instant at which this process held most, and among equals had asked for most. */
    struct mp_balance peak;
    /* The blocks live at that instant are those before this index that die after `peak.time`. */
    size_t blocks_before_peak;
    /*
     * False if there was no reading at the peak itself, and the last three rows are from near it.
     */
    bool is_measured;
    /* False if the context's row may include other processes. */
    bool knows_others;
    MP_ARRAY(struct mp_balance) timeline;
};

enum mp_ending_kind {
    MP_ENDED_AT_EXIT,
    MP_ENDED_BY_DURATION,
    /* The process was killed or still runs, or the file was cut. */
    MP_ENDED_EARLY,
    /* At a record that is not valid. */
    MP_ENDED_AT_DAMAGE
};

struct mp_recording {
    char *path;
    uint64_t run;
    enum mp_recorder recorder;
    uint32_t flags;
    uint32_t pid;
    int32_t rank;
    const char *host;
    const char *command;
    uint32_t executable;
    uint64_t calendar_time;
    /* No time in it is later. */
    uint64_t duration;
    uint64_t record_count;
    enum mp_ending_kind ending;
    /* Where the whole records end in the file. */
    uint64_t good_bytes;
    bool has_tracing;

    /* Indexed by their numbers in the file. Item 0 is "" or empty. */
    MP_ARRAY(char *) texts;
    MP_ARRAY(struct mp_module) modules;
    MP_ARRAY(struct mp_stack) stacks;
    MP_ARRAY(uint64_t) frames;
    /* All but MP_NOTE_TRACING. */
    MP_ARRAY(struct mp_note_record) notes;

    MP_ARRAY(struct mp_recorded_stream) streams;
    MP_ARRAY(struct mp_recorded_block) blocks;
    MP_ARRAY(struct mp_recorded_call) calls;
    MP_ARRAY(struct mp_recorded_work) work;
    MP_ARRAY(struct mp_recorded_overhead) overheads;

    struct mp_recorded_device devices[MP_MOST_DEVICES];
    struct mp_device_memory memory[MP_MOST_DEVICES];
    /* The most that was asked for at once. */
    uint64_t peak_host_bytes;
    uint64_t peak_managed_bytes;
};

/*
 * A file that is cut or damaged after its process's record loads up to there. A failure leaves
 * nothing to release.
 */
bool mp_recording_load(const char *path, struct mp_recording *recording,
                       struct mp_problem *problem);

void mp_recording_release(struct mp_recording *recording);

#endif
