/*
 * A track of this format is a thread whose slices must nest, so whatever may overlap a thread's
 * calls has a track of its own, numbered above every id that Linux gives a thread.
 */
#include "report/perfetto.h"

#include "os/libc.h"
#include "os/size.h"
#include "report/text_lines.h"
#include "trace/escape.h"

#include <inttypes.h>

#define THREAD_IDS (1U << 22)
#define STALL_TRACKS THREAD_IDS
#define DRIVER_TRACKS (2 * THREAD_IDS)
#define STREAM_TRACKS (3 * THREAD_IDS)
/* A graph's kernels may run at once on the stream that launched it. */
#define LANES 16
/* A recording has each text once, and a trace repeats it in every event. */
#define LONGEST_TEXT 512

struct writer {
    FILE *file;
    const struct mp_process_report *process;
    /* Real ids may be equal on two hosts. */
    size_t pid;
    /* From the earliest process's start to this one's. */
    uint64_t offset;
};

static void write_text(FILE *file, const char *text)
{
    putc_unlocked('"', file);
    for (size_t count = 0; *text && count < LONGEST_TEXT; count++) {
        uint32_t character = 0;
        size_t length = mp_utf8_decode(text, &character);
        if (length == 0)
            fputs("\\ufffd", file);
        else if (mp_character_is_unsafe(character) || character == '"' || character == '\\')
            fprintf(file, "\\u%04" PRIx32, character);
        else if (length == 1)
            putc_unlocked(*text, file);
        else
            fwrite(text, 1, length, file);
        text += length > 0 ? length : 1;
    }
    putc_unlocked('"', file);
}

static void write_member(FILE *file, const char *key, const char *text)
{
    if (!*text)
        return;
    fprintf(file, ",\"%s\":", key);
    write_text(file, text);
}

static void name_track(const struct writer *writer, uint32_t track, const char *name)
{
    fprintf(writer->file,
            ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%zu,\"tid\":%" PRIu32
            ",\"args\":{\"name\":\"%s\"}}",
            writer->pid, track, name);
}

static uint32_t open_thread_track(const struct writer *writer, uint32_t first_track,
                                  const char *what, uint32_t thread)
{
    char name[48];
    snprintf(name, sizeof name, "%s of thread %" PRIu32, what, thread);
    name_track(writer, first_track + thread % THREAD_IDS, name);
    return first_track + thread % THREAD_IDS;
}

/* Leaves the event open for its arguments. */
static void open_slice(const struct writer *writer, uint32_t track, uint64_t start, uint64_t end,
                       const char *name)
{
    uint64_t time = writer->offset + start;
    fprintf(writer->file,
            ",\n{\"ph\":\"X\",\"pid\":%zu,\"tid\":%" PRIu32 ",\"ts\":%" PRIu64
            ".%03u,\"dur\":%" PRIu64 ".%03u,\"name\":",
            writer->pid, track, time / 1000, (unsigned)(time % 1000), (end - start) / 1000,
            (unsigned)((end - start) % 1000));
    write_text(writer->file, name);
}

static const char *call_name(const struct mp_recorded_call *call)
{
    switch (call->type) {
    case MP_RECORD_ALLOCATION:
        return call->flags & MP_BLOCK_FAILED ? "allocate (out of memory)" : "allocate";
    case MP_RECORD_FREE:
        return "free";
    case MP_RECORD_COPY:
        return call->kind == MP_COPY_UPLOAD ? "upload" : "download";
    case MP_RECORD_WAIT:
        if (call->kind == MP_WAIT_CONTEXT)
            return "wait for the device";
        return call->kind == MP_WAIT_EVENT ? "wait for an event" : "wait for a stream";
    case MP_RECORD_EVENT:
        return call->kind == MP_EVENT_RECORDED ? "record an event" : "make a stream wait";
    default:
        return call->kind == MP_LAUNCH_LOAD ? "load code" : "launch";
    }
}

static void write_object(FILE *file, const struct mp_recording *recording,
                         const struct mp_recorded_call *call)
{
    bool is_allocation = call->type == MP_RECORD_ALLOCATION;
    if (call->type == MP_RECORD_COPY || (is_allocation && (call->flags & MP_BLOCK_FAILED))) {
        fprintf(file, ",\"bytes\":%" PRIu64, call->object);
    } else if ((is_allocation || call->type == MP_RECORD_FREE) && call->object != MP_NEVER) {
        const struct mp_recorded_block *block = &recording->blocks.items[call->object];
        fprintf(file, ",\"bytes\":%" PRIu64 ",\"kind\":\"%s\"", block->bytes,
                mp_memory_terms[block->kind].key);
        write_member(file, "tag", recording->texts.items[block->tag]);
    }
}

static void write_place(const struct writer *writer, uint32_t stack)
{
    if (stack == 0)
        return;
    const struct mp_place *place = &mp_origin_of(writer->process->symbols, stack)->place;
    write_member(writer->file, "function", place->function);
    write_member(writer->file, "file", place->file);
    if (place->line > 0)
        fprintf(writer->file, ",\"line\":%u", place->line);
}

static void write_calls(const struct writer *writer)
{
    const struct mp_recording *recording = &writer->process->recording;
    for (size_t i = 0; i < recording->calls.count && !ferror(writer->file); i++) {
        const struct mp_recorded_call *call = &recording->calls.items[i];
        open_slice(writer, call->thread % THREAD_IDS, call->start, call->end, call_name(call));
        fprintf(writer->file, ",\"args\":{\"stream\":%" PRIu32,
                recording->streams.items[call->stream].number);
        write_object(writer->file, recording, call);
        write_place(writer, call->stack);
        fputs("}}", writer->file);
    }
}

static const char *work_name(const struct writer *writer, const struct mp_recorded_work *work)
{
    if (work->kind == MP_WORK_KERNEL)
        return mp_kernel_name(writer->process->symbols, work->name);
    return work->kind == MP_WORK_COPY ? "copy" : "fill";
}

static void name_lane(const struct writer *writer, uint32_t stream_index, unsigned lane)
{
    const struct mp_recorded_stream *stream =
        &writer->process->recording.streams.items[stream_index];
    char name[64];
    snprintf(name, sizeof name, "Stream %" PRIu32 "%s%s", stream->number,
             stream->kind == MP_STREAM_LEGACY ? " (default)" : "", lane > 0 ? ", concurrent" : "");
    name_track(writer, STREAM_TRACKS + stream_index * LANES + lane, name);
}

static void write_work(const struct writer *writer)
{
    const struct mp_recording *recording = &writer->process->recording;
    uint64_t lane_ends[LANES] = {0};
    unsigned lane_count = 0;
    for (size_t i = 0; i < recording->work.count && !ferror(writer->file); i++) {
        const struct mp_recorded_work *work = &recording->work.items[i];
        if (i > 0 && work->stream != work[-1].stream)
            lane_count = 0;
        unsigned lane = 0;
        while (lane < lane_count && lane + 1 < LANES && lane_ends[lane] > work->start)
            lane++;
        if (lane == lane_count)
            name_lane(writer, work->stream, lane_count++);
        lane_ends[lane] = work->end;
        open_slice(writer, STREAM_TRACKS + work->stream * LANES + lane, work->start, work->end,
                   work_name(writer, work));
        fputc('}', writer->file);
    }
}

static void write_overheads(const struct writer *writer)
{
    const struct mp_recording *recording = &writer->process->recording;
    uint32_t track = 0;
    for (size_t i = 0; i < recording->overheads.count; i++) {
        const struct mp_recorded_overhead *overhead = &recording->overheads.items[i];
        if (i == 0 || overhead->thread != overhead[-1].thread)
            track = open_thread_track(writer, DRIVER_TRACKS, "Driver", overhead->thread);
        enum mp_cause cause = mp_cause_of_overhead(overhead->kind);
        open_slice(writer, track, overhead->start, overhead->end, mp_cause_terms[cause].label);
        fputc('}', writer->file);
    }
}

static void write_stall(const struct writer *writer, const struct mp_stall *stall)
{
    FILE *file = writer->file;
    uint32_t track = open_thread_track(writer, STALL_TRACKS, "Slow waits", stall->thread);
    open_slice(writer, track, stall->start, stall->end, mp_cause_terms[stall->cause].label);
    fprintf(file, ",\"cat\":\"stall\",\"args\":{\"estimate\":%s",
            stall->is_estimate ? "true" : "false");
    for (size_t cause = 0; cause < MP_STALL_CAUSES; cause++) {
        if (stall->parts[cause] > 0)
            write_member(file, mp_cause_terms[cause].key, mp_time_amount(stall->parts[cause]).text);
    }
    write_member(file, "kernel", stall->kernel.name);
    write_member(file, "blocker", stall->blocker.name);
    write_member(file, "library", stall->blocker.library);
    write_member(file, "cure", stall->cure);
    write_place(writer, stall->stack);
    fputs("}}", file);
}

static void write_memory(const struct writer *writer, int device)
{
    const struct mp_device_memory *memory = &writer->process->recording.memory[device];
    for (size_t i = 0; i < memory->timeline.count; i++) {
        const struct mp_balance *balance = &memory->timeline.items[i];
        uint64_t time = writer->offset + balance->time;
        fprintf(writer->file,
                ",\n{\"ph\":\"C\",\"pid\":%zu,\"ts\":%" PRIu64
                ".%03u,\"name\":\"Device %d\",\"args\":",
                writer->pid, time / 1000, (unsigned)(time % 1000), device);
        for (size_t row = 0; row < MP_ROWS; row++)
            fprintf(writer->file, "%c\"%s_bytes\":%" PRId64, row == 0 ? '{' : ',',
                    mp_row_terms[row].key, balance->rows[row]);
        fputs("}}", writer->file);
    }
}

static void write_process(const struct writer *writer)
{
    const struct mp_process_report *process = writer->process;
    struct mp_phrase name = {""};
    mp_phrase_add(&name, "%s on %s: %s", mp_process_name(&process->recording).text,
                  process->recording.host, process->recording.command);
    fprintf(writer->file,
            "%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%zu,\"args\":{\"name\":",
            writer->pid > 1 ? "," : "", writer->pid);
    write_text(writer->file, name.text);
    fputs("}}", writer->file);
    for (int device = 0; device < MP_MOST_DEVICES; device++)
        write_memory(writer, device);
    for (size_t i = 0; i < process->stalls.count; i++)
        write_stall(writer, &process->stalls.items[i]);
    write_overheads(writer);
    write_calls(writer);
    write_work(writer);
}

bool mp_report_write_perfetto(FILE *file, const struct mp_report *report)
{
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < report->processes.count; i++)
        earliest = mp_min(earliest, report->processes.items[i].recording.calendar_time);
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", file);
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct mp_process_report *process = &report->processes.items[i];
        write_process(
            &(struct writer){file, process, i + 1, process->recording.calendar_time - earliest});
    }
    fputs("\n]}\n", file);
    return !ferror(file);
}
