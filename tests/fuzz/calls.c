/*
 * The input is a program: a byte chooses a step, and the next few its streams, blocks and sizes.
 * After each step the accounts must equal the model's. The heaps must stay valid, and the emulator
 * must see no race. Every block carries a pattern, which is read back before its free.
 *
 * MILLPOND_EMULATOR_PROFILE chooses the driver, as in the other tests.
 */
#include "calls_model.h"
#include "fuzzer.h"

#include <string.h>

#define OWN_STREAMS 4
#define GRAPHS 2
/* A validation takes as long as many steps. */
#define STEPS_PER_VALIDATION 16
/* The sizes of blocks, as powers of two. The CPU has to fill those of the host. */
#define DEVICE_SIZE_BITS 28
#define HOST_SIZE_BITS 18

static struct program {
    const uint8_t *next;
    const uint8_t *end;
    /* Its own, and then the two default ones. */
    CUstream streams[OWN_STREAMS + 2];
    struct side device;
    struct side host;
    int32_t shareable;
    /* A stream apart from those, while it is being captured. Other steps go on meanwhile. */
    CUstream capturing;
    bool has_captured;
    struct graph graphs[GRAPHS];
    /* Behind the last launch of each, or NULL. */
} program;

static size_t choose(size_t bound)
{
    return program.next < program.end ? *program.next++ % bound : 0;
}

/* Powers of two and their neighbours are where bins, pages and slabs change. */
static size_t choose_size(size_t bits)
{
    size_t power = (size_t)1 << choose(bits);
    size_t bytes = power + power * choose(16) / 16;
    return mp_max(bytes + choose(3) - 1, 1);
}

static CUstream choose_stream(void)
{
    return program.streams[choose(COUNT(program.streams))];
}

static CUstream this_or_any(CUstream stream)
{
    return choose(8) == 7 ? MILLPOND_ANY_STREAM : stream;
}

static struct holding *choose_holding(struct side *side)
{
    return &side->holdings[choose(HOLDINGS)];
}

static struct side *choose_side(void)
{
    return choose(4) == 3 ? &program.host : &program.device;
}

/* The emulated device has room for all that a program can ask, so only a limit may refuse. */
static bool is_granted(const struct side *side, millpond_status status)
{
    if (status == MILLPOND_ERROR_OUT_OF_MEMORY && side->limit_bytes > 0)
        return false;
    expect_ok(status);
    return true;
}

/* A refusal is false if a trim makes room. A graph's memory returns in the driver's own time. */
static void judge_refusal(size_t bytes)
{
    if (program.has_captured)
        return;
    expect_ok(millpond_trim(0, 0));
    uint64_t room = mp_excess(program.device.limit_bytes, stats().held_bytes);
    expect(room < mp_round_up(bytes, SMALLEST_PAGE), "a trim made room for %s after: %s",
           mp_size_format(room).text, millpond_last_error());
}

static bool try_to_allocate(struct block *block, size_t bytes, CUstream stream)
{
    if (!is_granted(&program.device, millpond_malloc(&block->ptr, bytes, stream))) {
        judge_refusal(bytes);
        return false;
    }
    block->bytes = bytes;
    return true;
}

static void give_up(struct side *side, struct holding *holding)
{
    struct block block = holding->block;
    if (!block.ptr)
        return;
    if (side == &program.host) {
        const unsigned char *bytes = block.ptr;
        expect(bytes[0] == block.pattern && memcmp(bytes, bytes + 1, block.bytes - 1) == 0,
               "a host block was overwritten");
        expect_ok(millpond_host_free(block.ptr, this_or_any(holding->stream)));
    } else {
        block_check(&block, holding->stream);
        block_free(block, this_or_any(holding->stream));
    }
    side->last_freed = block.ptr;
    *holding = (struct holding){0};
}

static struct holding *vacate(struct side *side)
{
    struct holding *holding = choose_holding(side);
    give_up(side, holding);
    holding->stream = choose_stream();
    return holding;
}

static void free_block(void)
{
    vacate(choose_side());
}

static void allocate(void)
{
    struct holding *holding = vacate(&program.device);
    size_t bytes = choose_size(DEVICE_SIZE_BITS);
    if (try_to_allocate(&holding->block, bytes, this_or_any(holding->stream)))
        block_fill(&holding->block, holding->stream);
}

static void allocate_rows(void)
{
    struct holding *holding = vacate(&program.device);
    size_t row_bytes = choose_size(DEVICE_SIZE_BITS / 2);
    size_t rows = choose_size(DEVICE_SIZE_BITS / 2);
    size_t pitch = 0;
    if (!is_granted(&program.device, millpond_malloc_pitch(&holding->block.ptr, &pitch, row_bytes,
                                                           rows, holding->stream)))
        return;
    expect_at_most(row_bytes, pitch);
    holding->block.bytes = pitch * rows;
    block_fill(&holding->block, holding->stream);
}

static void allocate_on_host(void)
{
    static unsigned char pattern;
    struct block *block = &vacate(&program.host)->block;
    size_t bytes = choose_size(HOST_SIZE_BITS);
    millpond_host_use use = choose(2) ? MILLPOND_HOST_UPLOAD_ONLY : MILLPOND_HOST_READ_WRITE;
    if (!is_granted(&program.host, millpond_host_malloc(&block->ptr, bytes, use)))
        return;
    block->bytes = bytes;
    block->pattern = ++pattern;
    memset(block->ptr, block->pattern, bytes);
}

/* If the source is reused too early, the new block gets the wrong pattern. */
static void upload(void)
{
    const struct holding *source = choose_holding(&program.host);
    struct holding *target = vacate(&program.device);
    if (!source->block.ptr || !try_to_allocate(&target->block, source->block.bytes, source->stream))
        return;
    target->stream = source->stream;
    target->block.pattern = source->block.pattern;
    expect_ok(
        millpond_upload(target->block.ptr, source->block.ptr, source->block.bytes, source->stream));
}

/* If the target is reused too early, its next owner is overwritten. */
static void download(void)
{
    const struct holding *source = choose_holding(&program.device);
    size_t bytes = mp_min(source->block.bytes, (size_t)1 << HOST_SIZE_BITS);
    void *target = NULL;
    if (!source->block.ptr ||
        !is_granted(&program.host, millpond_host_malloc(&target, bytes, MILLPOND_HOST_READ_WRITE)))
        return;
    expect_ok(millpond_download(target, source->block.ptr, bytes, source->stream));
    expect_ok(millpond_host_free(target, this_or_any(source->stream)));
}

static void share(void)
{
    struct side *side = choose_side();
    struct holding *newcomer = vacate(side);
    const struct holding *owner = choose_holding(side);
    if (!owner->block.ptr)
        return;
    expect_ok(millpond_retain(owner->block.ptr));
    newcomer->block = owner->block;
    if (side == &program.device)
        stream_follow(newcomer->stream, owner->stream);
}

static void change_stream(void)
{
    struct holding *holding = choose_holding(choose_side());
    CUstream stream = choose_stream();
    if (holding->block.ptr)
        stream_follow(stream, holding->stream);
    holding->stream = stream;
}

static void hold_stream(void)
{
    gatekeeper_start(2);
    gate_hold(choose_stream());
}

static void finish_stream(void)
{
    gate_open();
    stream_finish(choose_stream());
}

static void replace_stream(void)
{
    CUstream *stream = &program.streams[choose(OWN_STREAMS)];
    for (size_t i = 0; i < HOLDINGS; i++) {
        if (program.device.holdings[i].stream == *stream)
            give_up(&program.device, &program.device.holdings[i]);
        if (program.host.holdings[i].stream == *stream)
            give_up(&program.host, &program.host.holdings[i]);
    }
    stream_delete(*stream);
    *stream = choose(4) == 3 ? stream_new_blocking() : stream_new();
}

/* Enough frees to mature a stream, or to fill a batch of any-stream frees. */
static void churn(void)
{
    CUstream stream = this_or_any(choose_stream());
    size_t bytes = choose_size(DEVICE_SIZE_BITS / 2);
    struct block block = {0};
    for (int i = 0; i < 70 && try_to_allocate(&block, bytes, stream); i++)
        block_free(block, stream);
}

/* The first request is also how the library learns of the capture. */
static void capture_temporaries(void)
{
    if (!can_launch_graphs())
        return;
    if (!program.capturing) {
        program.capturing = stream_new();
        program.has_captured = true;
        capture_begin(program.capturing, CU_STREAM_CAPTURE_MODE_RELAXED);
    }
    struct block blocks[2] = {{0}};
    for (size_t i = 0; i < COUNT(blocks); i++) {
        if (try_to_allocate(&blocks[i], choose_size(DEVICE_SIZE_BITS - 4), program.capturing))
            block_fill(&blocks[i], program.capturing);
    }
    for (size_t i = 0; i < COUNT(blocks); i++)
        block_free(blocks[i], program.capturing);
}

/* Replaces a graph with what has been captured, if anything has. */
static void end_capture(void)
{
    size_t index = choose(GRAPHS);
    graph_delete(&program.graphs[index]);
    if (!program.capturing)
        return;
    program.graphs[index] = capture_end(program.capturing);
    stream_delete(program.capturing);
    program.capturing = NULL;
}

static void launch_graph(void)
{
    size_t index = choose(GRAPHS);
    CUstream stream = choose_stream();
    if (program.graphs[index].executable)
        graph_launch(&program.graphs[index], stream);
}

static void trim(void)
{
    int device = choose_side()->device;
    expect_ok(millpond_trim(device, choose_size(DEVICE_SIZE_BITS + 2) - 1));
}

static void reserve(void)
{
    size_t bytes = choose_size(DEVICE_SIZE_BITS);
    if (is_granted(&program.device, millpond_reserve(bytes, choose_stream())))
        expect_at_most(bytes, stats().held_bytes);
}

static void apply_options(const struct side *side)
{
    millpond_options options = {.size = sizeof options, .limit_bytes = side->limit_bytes};
    if (side == &program.device)
        options.shareable = program.shareable;
    expect_ok(millpond_set_options(side->device, &options));
}

static void change_limit(void)
{
    struct side *side = choose_side();
    side->limit_bytes = choose(256) * (side == &program.host ? MP_MIB / 16 : 3 * MP_MIB);
    apply_options(side);
}

static void misuse_pointer(void)
{
    struct side *side = choose_side();
    char *live = choose_holding(side)->block.ptr;
    void *wrong = live && choose(2) ? live + choose_size(HOST_SIZE_BITS) : side->last_freed;
    if (live) {
        millpond_status (*other_sides_free)(void *, millpond_stream) =
            side == &program.host ? millpond_free : millpond_host_free;
        expect_status(other_sides_free(live, choose_stream()), MILLPOND_ERROR_INVALID_POINTER);
    }
    if (!wrong || side_owns(&program.device, wrong) || side_owns(&program.host, wrong))
        return;
    CUstream stream = this_or_any(choose_stream());
    expect_status(millpond_free(wrong, stream), MILLPOND_ERROR_INVALID_POINTER);
    expect_status(millpond_host_free(wrong, stream), MILLPOND_ERROR_INVALID_POINTER);
    expect_status(millpond_retain(wrong), MILLPOND_ERROR_INVALID_POINTER);
}

static void ask_for_too_much(void)
{
    size_t bytes = SIZE_MAX >> choose(24);
    bytes -= choose_size(DEVICE_SIZE_BITS) - 1;
    expect_out_of_memory(bytes, this_or_any(choose_stream()));
}

static void begin(const uint8_t *data, size_t size)
{
    load_emulator();
    fixture_begin(TEST_KIND_YOUNG);
    program = (struct program){.next = data, .end = data + size, .host.device = MILLPOND_HOST};
    for (size_t i = 0; i < OWN_STREAMS; i++)
        program.streams[i] = stream_new();
    program.streams[OWN_STREAMS + 1] = CU_STREAM_PER_THREAD;
    program.shareable = choose(4) == 3 ? MILLPOND_ON : MILLPOND_OFF;
    apply_options(&program.device);
}

static void end(void)
{
    end_capture();
    for (size_t i = 0; i < GRAPHS; i++)
        graph_delete(&program.graphs[i]);
    for (size_t i = 0; i < HOLDINGS; i++) {
        give_up(&program.device, &program.device.holdings[i]);
        give_up(&program.host, &program.host.holdings[i]);
    }
    fixture_end();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A step that is listed more often is taken more often. */
    static void (*const steps[])(void) = {
        allocate,   allocate,    allocate,       allocate,         allocate,
        free_block, free_block,  allocate_rows,  allocate_on_host, upload,
        download,   share,       change_stream,  hold_stream,      finish_stream,
        churn,      end_capture, replace_stream, launch_graph,     capture_temporaries,
        trim,       reserve,     change_limit,   misuse_pointer,   ask_for_too_much};
    begin(data, size);
    for (size_t count = 1; program.next < program.end; count++) {
        steps[choose(COUNT(steps))]();
        side_compare(&program.device);
        side_compare(&program.host);
        if (count % STEPS_PER_VALIDATION == 0)
            expect_sound();
    }
    end();
    return 0;
}
