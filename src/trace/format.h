/*
 * The recording format, which docs/recording.md describes. A file is one process's: a preamble,
 * then records, little-endian, each a multiple of 8 bytes.
 *
 * Users keep these files. A reader skips types that it does not know, and takes missing fields at a
 * record's end as 0, so both may be added. Any other change needs a new version and a migration.
 *
 * Times are nanoseconds of the host's monotonic clock. Texts, modules and stacks are numbered from
 * 1 in the order of their records, which come before their first use; 0 is none.
 */
#ifndef MILLPOND_TRACE_FORMAT_H
#define MILLPOND_TRACE_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MP_RECORDING_MAGIC "\x89MILLPOND\r\n\x1a"
#define MP_RECORDING_VERSION 1
#define MP_RECORDING_SUFFIX ".mpr"

/*
 * The variable that names the recording. A process with a rank writes STEM.HOST.rankN.SUFFIX
 * instead. One that finds its name taken, in its own run or by a living process, puts .HOST.pidN in
 * the same place, after the rank if it has one. STEM is the name less its last suffix.
 */
#define MP_RECORD_VARIABLE "MILLPOND_RECORD"

#define MP_LARGEST_RECORD 8192
#define MP_MOST_FRAMES 48
#define MP_MOST_DEVICES 64

struct mp_preamble {
    char magic[12];
    uint32_t version;
    /* Equal in the files of one `millpond explain` or `millpond run`; otherwise 0. */
    uint64_t run;
};

enum mp_record_type {
    MP_RECORD_TEXT = 1,
    MP_RECORD_MODULE = 2,
    MP_RECORD_STACK = 3,
    MP_RECORD_PROCESS = 4,
    MP_RECORD_DEVICE = 5,
    MP_RECORD_STREAM = 6,
    MP_RECORD_NOTE = 7,
    MP_RECORD_END = 8,
    MP_RECORD_ALLOCATION = 9,
    MP_RECORD_RETAIN = 10,
    MP_RECORD_FREE = 11,
    MP_RECORD_CONTEXT_END = 12,
    MP_RECORD_POOL = 13,
    MP_RECORD_USAGE = 14,
    MP_RECORD_NEIGHBOURS = 15,
    MP_RECORD_COPY = 16,
    MP_RECORD_WAIT = 17,
    MP_RECORD_EVENT = 18,
    MP_RECORD_LAUNCH = 19,
    MP_RECORD_WORK = 20,
    MP_RECORD_OVERHEAD = 21
};

struct mp_record {
    /* Of the whole record. */
    uint16_t size;
    uint8_t type;
    /* Each type has its own kinds. */
    uint8_t kind;
    uint32_t checksum;
};

/* Over a whole record, but for its checksum. */
static inline uint32_t mp_record_checksum(const void *record, size_t size)
{
    uint32_t head = 0;
    memcpy(&head, record, sizeof head);
    uint64_t sum = (head + (uint64_t)1) * 0x9E3779B97F4A7C15U;
    for (size_t at = sizeof(struct mp_record); at < size; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, (const char *)record + at, sizeof word);
        sum = ((sum << 29 | sum >> 35) ^ word) * 0x9E3779B97F4A7C15U;
    }
    return (uint32_t)(sum >> 32);
}

/* A call of the program's. It is written when it returns. */
struct mp_call_stamp {
    uint64_t start;
    uint64_t end;
    /* The system's id. */
    uint32_t thread;
    uint32_t stack;
    /* 0 if the call names none. Other numbers are not dense. */
    uint32_t stream;
    /* A text. */
    uint32_t tag;
};

/* Any bytes but 0, ended and padded by zeros. */
struct mp_text_record {
    struct mp_record head;
    char text[];
};

struct mp_module_record {
    struct mp_record head;
    /* Texts. The build id is in hexadecimal. */
    uint32_t path;
    uint32_t build_id;
};

/* A frame is its module, above a return address as that module's own file counts addresses. */
#define MP_FRAME_ADDRESS_BITS 48

/* Innermost first. */
struct mp_stack_record {
    struct mp_record head;
    uint64_t frames[];
};

/* The kind of a process record. */
enum mp_recorder {
    /* MILLPOND_RECORD: only the library's own calls are seen. */
    MP_RECORDER_LIBRARY = 0,
    MP_RECORDER_EXPLAIN = 1,
    MP_RECORDER_RUN = 2
};

enum {
    MP_PROCESS_NO_WAIT = 1 << 0,
    MP_PROCESS_FAST_COPY = 1 << 1,
    /* CUDA_MODULE_LOADING=EAGER */
    MP_PROCESS_LOADS_EAGERLY = 1 << 2
};

struct mp_process_record {
    struct mp_record head;
    uint64_t time;
    /* The same instant, since 1970. */
    uint64_t calendar_time;
    uint32_t pid;
    /* Negative if it has none. */
    int32_t rank;
    /* Texts. */
    uint32_t host;
    uint32_t command;
    uint32_t flags;
    /* The module of the executable. */
    uint32_t executable;
};

enum {
    MP_DEVICE_INTEGRATED = 1 << 0,
    MP_DEVICE_PINNED_IS_UNCACHED = 1 << 1
};

struct mp_device_record {
    struct mp_record head;
    uint64_t total_bytes;
    uint32_t device;
    uint32_t name;
    uint32_t flags;
    uint32_t driver_version;
};

enum mp_stream_record_kind {
    MP_STREAM_NON_BLOCKING = 0,
    /* It is ordered with its context's legacy stream. */
    MP_STREAM_BLOCKING = 1,
    MP_STREAM_LEGACY = 2
};

/* It comes before any call that names the stream. Work may be on a stream that has none. */
struct mp_stream_record {
    struct mp_record head;
    uint32_t stream;
    uint32_t context;
    uint32_t device;
    /* Lower is more urgent. */
    int32_t priority;
};

enum mp_note_kind {
    /* From now on, work is recorded. The text names the tracer. */
    MP_NOTE_TRACING = 0,
    /* The text says why not. */
    MP_NOTE_NO_TRACING = 1,
    MP_NOTE_NO_NEIGHBOURS = 2,
    /* The text is a sentence on something else that the recording lacks. */
    MP_NOTE_GAP = 3
};

struct mp_note_record {
    struct mp_record head;
    uint32_t text;
    uint32_t unused;
};

enum mp_end_kind {
    /* Frees by late destructors may still follow. */
    MP_END_EXIT = 0,
    /* The process goes on, unrecorded. */
    MP_END_DURATION = 1
};

struct mp_end_record {
    struct mp_record head;
    uint64_t time;
};

enum mp_memory_kind {
    /* From the driver, which packs those under 2 MiB into aligned blocks of that size. */
    MP_MEMORY_PLAIN = 0,
    MP_MEMORY_PITCHED = 1,
    MP_MEMORY_MANAGED = 2,
    /* Its address is its handle, and its size an estimate. */
    MP_MEMORY_ARRAY = 3,
    /* cudaMallocAsync. Pool records say what that holds. */
    MP_MEMORY_DRIVER_POOL = 4,
    /* cuMemCreate, until it is released and unmapped. Its address is only a number. */
    MP_MEMORY_VIRTUAL = 5,
    /* millpond_malloc. Pool records say what that holds. */
    MP_MEMORY_MILLPOND = 6,
    /* Host memory. */
    MP_MEMORY_PINNED = 7,
    MP_MEMORY_REGISTERED = 8,
    MP_MEMORY_MILLPOND_HOST = 9,
    MP_MEMORY_KINDS
};

enum {
    /* The call ran out of memory, and there is no block. */
    MP_BLOCK_FAILED = 1 << 0,
    /* The program got it from the cache of `millpond run`, so it takes nothing itself. */
    MP_BLOCK_CACHED = 1 << 1,
    /* What that cache holds, in use or not. No call of the program's; its addresses are apart. */
    MP_BLOCK_BACKING = 1 << 2,
    MP_BLOCK_WRITE_COMBINED = 1 << 3
};

/*
 * Its kind is an mp_memory_kind. A slow free may be written after another thread's allocation of
 * the same address; it then starts before that allocation ends.
 */
struct mp_allocation_record {
    struct mp_record head;
    struct mp_call_stamp call;
    uint64_t address;
    uint64_t bytes;
    /* With a pitch's padding, but before any rounding of the whole. */
    uint64_t size;
    /* Contexts are numbered from 1, and a reset one gets a new number. */
    uint32_t context;
    uint16_t device;
    uint16_t flags;
};

/* Also a retain. A block ends when it has been freed once more than it was retained. */
struct mp_free_record {
    struct mp_record head;
    struct mp_call_stamp call;
    uint64_t address;
    /* MP_BLOCK_BACKING or 0. */
    uint32_t flags;
    uint32_t unused;
};

/* It ends the context's blocks, but for those of MP_MEMORY_VIRTUAL and MP_MEMORY_DRIVER_POOL. */
struct mp_context_end_record {
    struct mp_record head;
    uint64_t time;
    uint32_t context;
    uint32_t device;
};

/* What a pool holds from now on. Its kind is the mp_memory_kind of its blocks. */
struct mp_pool_record {
    struct mp_record head;
    uint64_t time;
    /* Tells a device's pools of one kind apart. */
    uint64_t pool;
    uint64_t held_bytes;
    uint64_t pending_bytes;
    uint32_t device;
    uint32_t unused;
};

enum mp_usage_kind {
    /* After an allocation, or before a call of the next kind. */
    MP_USAGE_PLAIN = 0,
    /* What has changed since the last reading, beyond the blocks, is context or code. */
    MP_USAGE_AFTER_CODE = 1,
    /* The device's first context has just been made, so there is no last reading. */
    MP_USAGE_AFTER_CONTEXT = 2
};

/* The device's memory in use by every process, as cuMemGetInfo shows it. */
struct mp_usage_record {
    struct mp_record head;
    uint64_t time;
    uint64_t used_bytes;
    uint32_t device;
    /* Another thread was allocating or freeing, so the records so far may not account for it. */
    uint32_t is_blurred;
};

enum mp_neighbours_kind {
    /* NVML lists this process, so the rest are known. */
    MP_NEIGHBOURS_LISTED = 0,
    /* It does not, or not yet. The bytes are what was in use before this process had a context. */
    MP_NEIGHBOURS_BEFORE = 1
};

/* The device's other processes, from now on. Written when they change. */
struct mp_neighbours_record {
    struct mp_record head;
    uint64_t time;
    uint64_t bytes;
    uint32_t device;
    uint32_t count;
    /* Of the one that holds most, if known. The name is a text. */
    uint32_t pid;
    uint32_t name;
};

enum mp_copy_kind {
    MP_COPY_UPLOAD = 0,
    MP_COPY_DOWNLOAD = 1
};

enum {
    MP_COPY_PAGEABLE = 1 << 0,
    MP_COPY_SYNCHRONOUS = 1 << 1,
    /* Millpond made it: the library, or `--fast-copy`. */
    MP_COPY_BY_MILLPOND = 1 << 2,
    /* Its rows are of the sort that the driver copies slowly. */
    MP_COPY_RAGGED = 1 << 3,
    MP_COPY_WRITE_COMBINED = 1 << 4
};

/* A call that copies between host and device. It has a stack if it is slow or may be. */
struct mp_copy_record {
    struct mp_record head;
    struct mp_call_stamp call;
    uint64_t bytes;
    uint32_t rows;
    uint32_t flags;
};

enum mp_wait_kind {
    MP_WAIT_STREAM = 0,
    MP_WAIT_EVENT = 1,
    MP_WAIT_CONTEXT = 2
};

enum mp_event_kind {
    MP_EVENT_RECORDED = 0,
    /* The call's stream waits for the event. */
    MP_EVENT_AWAITED = 1
};

/* A wait of the host's, which has a stack if it is slow; or an event record. */
struct mp_wait_record {
    struct mp_record head;
    struct mp_call_stamp call;
    /* The event's handle, or the number of the context that is waited for. */
    uint64_t object;
};

enum mp_launch_kind {
    MP_LAUNCH_KERNEL = 0,
    MP_LAUNCH_GRAPH = 1,
    /* A call that loads a module or a kernel. It has no stream. */
    MP_LAUNCH_LOAD = 2
};

/* Only a kernel's first launch and slow calls are written. */
struct mp_launch_record {
    struct mp_record head;
    struct mp_call_stamp call;
};

enum mp_work_kind {
    MP_WORK_KERNEL = 0,
    MP_WORK_COPY = 1,
    MP_WORK_FILL = 2
};

/* What ran on the GPU. These come late, in batches and in no order. */
struct mp_work_record {
    struct mp_record head;
    /* When its launch queued it, and when the GPU got to it. 0 if unknown. */
    uint64_t queued;
    uint64_t submitted;
    uint64_t start;
    uint64_t end;
    uint32_t stream;
    /* A text: a kernel's mangled name. */
    uint32_t name;
    uint32_t device;
    uint32_t unused;
};

enum mp_overhead_kind {
    MP_OVERHEAD_LOADING = 0,
    MP_OVERHEAD_FULL_QUEUE = 1,
    /* The tracer's own, for which the program is not to blame. */
    MP_OVERHEAD_TRACER = 2
};

/* Time that a thread spent inside a driver call. As late as work. */
struct mp_overhead_record {
    struct mp_record head;
    uint64_t start;
    uint64_t end;
    uint32_t thread;
    uint32_t unused;
};

#endif
