/* The two layouts with a row for each call: op,id,bytes,stream and RMM's log. */
#include "trace/layouts.h"
#include "trace/names.h"
#include "trace/number.h"

#include "os/libc.h"

enum column {
    ACTION,
    BLOCK,
    SIZE,
    STREAM,
    THREAD
};

const struct mp_header mp_calls_header = {"op,id,bytes,stream", {"op", "id", "bytes", "stream"}, 4};
const struct mp_header mp_rmm_header = {
    "Thread,Time,Action,Pointer,Size,Stream", {"Action", "Pointer", "Size", "Stream", "Thread"}, 4};

/* CUDA's handles of its two default streams. */
#define LEGACY_STREAM 1
#define PER_THREAD_STREAM 2

/* Every name is kept until the end of the file. A UUID has 36 bytes. */
#define MAX_NAME_BYTES 1024

/* In the table of blocks: an id that is not live, and a live block of no bytes. */
#define NOT_LIVE 0
#define EMPTY_BLOCK UINT32_MAX

struct calls {
    struct mp_reader *reader;
    struct mp_table *table;
    /* For a live block, the index of its allocation plus 1. */
    struct mp_names blocks;
    /* The stream's number plus 1. */
    struct mp_names streams;
};

struct call {
    bool is_free;
    struct mp_name block;
    uint64_t bytes;
    /* A free may leave its stream out, and then has NULL text here. */
    struct mp_name stream;
};

static bool number_stream(struct calls *calls, struct mp_name name, uint32_t *stream)
{
    uint32_t *entry = mp_names_at(&calls->streams, name);
    if (!entry)
        return mp_problem_set_no_memory(calls->reader->problem);
    if (calls->streams.count > MP_MAX_STREAMS)
        return mp_table_reject(calls->table, STREAM, "is one too many: at most 65536 are replayed");
    if (*entry == 0)
        *entry = (uint32_t)calls->streams.count;
    *stream = *entry - 1;
    return true;
}

static bool add_allocation(struct calls *calls, const struct call *call, uint32_t *entry)
{
    const struct mp_trace *trace = calls->reader->trace;
    if (*entry != NOT_LIVE && *entry != EMPTY_BLOCK) {
        char complaint[80];
        (void)snprintf(complaint, sizeof complaint, "is allocated again, but is live since line %u",
                       trace->steps[*entry - 1].line);
        return mp_table_reject(calls->table, BLOCK, complaint);
    }
    if (call->bytes == 0) {
        *entry = EMPTY_BLOCK;
        return true;
    }
    *entry = (uint32_t)trace->step_count + 1;
    uint32_t stream = 0;
    return number_stream(calls, call->stream, &stream) &&
           mp_reader_allocate(calls->reader, call->bytes, stream, mp_table_line(calls->table));
}

static bool add_free(struct calls *calls, const struct call *call, uint32_t *entry)
{
    struct mp_trace *trace = calls->reader->trace;
    uint32_t line = mp_table_line(calls->table);
    uint32_t state = *entry;
    *entry = NOT_LIVE;
    if (state == NOT_LIVE && trace->unknown_frees++ == 0)
        trace->first_unknown_free_line = line;
    if (state == NOT_LIVE || state == EMPTY_BLOCK)
        return true;

    uint32_t stream = trace->steps[state - 1].stream;
    if (call->stream.text && !number_stream(calls, call->stream, &stream))
        return false;
    return mp_reader_free(calls->reader, state - 1, stream, line);
}

static bool add_call(struct calls *calls, const struct call *call)
{
    uint32_t *entry = mp_names_at(&calls->blocks, call->block);
    if (!entry)
        return mp_problem_set_no_memory(calls->reader->problem);
    return call->is_free ? add_free(calls, call, entry) : add_allocation(calls, call, entry);
}

static bool cell_is(const struct calls *calls, enum column column, const char *text)
{
    return strcasecmp(mp_table_text(calls->table, column), text) == 0;
}

static bool read_action(struct calls *calls, struct call *call, const char *complaint)
{
    call->is_free = cell_is(calls, ACTION, "free");
    return call->is_free || cell_is(calls, ACTION, "alloc") || cell_is(calls, ACTION, "allocate") ||
           mp_table_reject(calls->table, ACTION, complaint);
}

static bool check_length(struct calls *calls, enum column column)
{
    return strlen(mp_table_text(calls->table, column)) <= MAX_NAME_BYTES ||
           mp_table_reject(calls->table, column, "is longer than 1024 bytes");
}

/* Any text names a block or a stream, but 16, 16.0 and 0x10 are one name. */
static bool read_name(struct calls *calls, enum column column, struct mp_name *name)
{
    const char *text = mp_table_text(calls->table, column);
    struct mp_number number;
    bool is_number = mp_number_parse(text, &number) == NULL;
    *name = is_number ? (struct mp_name){"", number.value} : (struct mp_name){text, 0};
    return *text ? check_length(calls, column) : mp_table_reject(calls->table, column, "is empty");
}

static bool is_left_out(const struct calls *calls, const struct call *call, enum column column)
{
    return call->is_free && cell_is(calls, column, "");
}

static bool read_plain_row(struct calls *calls)
{
    struct call call = {0};
    if (!read_action(calls, &call, "is neither alloc nor free") ||
        !read_name(calls, BLOCK, &call.block))
        return false;
    if (!is_left_out(calls, &call, SIZE) && !mp_reader_size(calls->reader, SIZE, &call.bytes))
        return false;
    if (!is_left_out(calls, &call, STREAM) && !read_name(calls, STREAM, &call.stream))
        return false;
    return add_call(calls, &call);
}

/* RMM prints pointers with %p, which gives (nil) for NULL. */
static bool read_pointer(struct calls *calls, enum column column, struct mp_name *name)
{
    *name = (struct mp_name){"", 0};
    return cell_is(calls, column, "(nil)") || mp_table_number(calls->table, column, &name->number);
}

static bool read_rmm_row(struct calls *calls)
{
    if (cell_is(calls, ACTION, "allocate failure")) {
        calls->reader->trace->failed_allocations++;
        return true;
    }
    struct call call = {0};
    if (!read_action(calls, &call, "is not allocate, free or allocate failure") ||
        !read_pointer(calls, BLOCK, &call.block) ||
        !mp_reader_size(calls->reader, SIZE, &call.bytes) ||
        !read_pointer(calls, STREAM, &call.stream) || !check_length(calls, THREAD))
        return false;

    if (call.stream.number == LEGACY_STREAM)
        call.stream.number = 0;
    if (call.stream.number == PER_THREAD_STREAM)
        call.stream.text = mp_table_text(calls->table, THREAD);
    /* The pointer of an empty block means nothing, and may be that of a live one. */
    if (call.bytes == 0 || (call.is_free && call.block.number == 0))
        return true;
    if (call.block.number == 0)
        return mp_table_reject(calls->table, BLOCK, "is null, yet the allocation succeeded");
    return add_call(calls, &call);
}

static bool read_rows(struct mp_reader *reader, bool (*read_row)(struct calls *))
{
    struct calls calls = {.reader = reader, .table = reader->table};
    while (mp_table_next(reader->table) && read_row(&calls))
        continue;
    mp_names_release(&calls.blocks);
    mp_names_release(&calls.streams);
    return !mp_problem_is_set(reader->problem);
}

bool mp_read_calls(struct mp_reader *reader)
{
    return read_rows(reader, read_plain_row);
}

bool mp_read_rmm(struct mp_reader *reader)
{
    return read_rows(reader, read_rmm_row);
}
