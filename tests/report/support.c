#include "support.h"

#include "report/memory_holdings.h"

struct mp_recording loaded;
static struct builder builder;

int forget_recording(void **state)
{
    (void)state;
    builder_remove(&builder);
    mp_recording_release(&loaded);
    return 0;
}

struct builder *start_recording(enum mp_recorder recorder)
{
    forget_recording(NULL);
    builder_open(&builder, (struct builder_options){.recorder = recorder});
    return &builder;
}

void load_recording(void)
{
    struct mp_problem problem;
    if (!mp_recording_load(builder_close(&builder), &loaded, &problem))
        fail_msg("%s", problem.cause);
    assert_promises(&loaded);
}

static void assert_tables(const struct mp_recording *recording)
{
    assert_true(recording->host && recording->command);
    assert_true(recording->executable < recording->modules.count);
    for (size_t i = 0; i < recording->stacks.count; i++) {
        const struct mp_stack *stack = &recording->stacks.items[i];
        assert_true(stack->first + stack->count <= recording->frames.count);
    }
    for (size_t i = 0; i < recording->frames.count; i++)
        assert_true(recording->frames.items[i] >> MP_FRAME_ADDRESS_BITS < recording->modules.count);
    for (size_t i = 0; i < recording->notes.count; i++)
        assert_true(recording->notes.items[i].text < recording->texts.count);
    for (size_t i = 0; i < recording->streams.count; i++) {
        assert_true((recording->streams.items[i].number == 0) == (i == 0));
        assert_true(recording->streams.items[i].device < MP_MOST_DEVICES);
    }
}

static void assert_calls(const struct mp_recording *recording)
{
    for (size_t i = 0; i < recording->calls.count; i++) {
        const struct mp_recorded_call *call = &recording->calls.items[i];
        assert_true(call->start <= call->end && call->end <= recording->duration);
        assert_true(call->stack < recording->stacks.count);
        assert_true(call->stream < recording->streams.count);
        if ((call->type == MP_RECORD_ALLOCATION && !(call->flags & MP_BLOCK_FAILED)) ||
            (call->type == MP_RECORD_FREE && call->object != MP_NEVER))
            assert_true(call->object < recording->blocks.count);
    }
}

static void assert_work(const struct mp_recording *recording)
{
    for (size_t i = 0; i < recording->work.count; i++) {
        const struct mp_recorded_work *work = &recording->work.items[i];
        assert_true(work->queued <= work->submitted && work->submitted <= work->start);
        assert_true(work->start <= work->end && work->end <= recording->duration);
        assert_true(work->stream > 0 && work->stream < recording->streams.count);
        assert_true(work->name < recording->texts.count && work->kind <= MP_WORK_FILL);
        assert_true(i == 0 || work[-1].stream < work->stream ||
                    (work[-1].stream == work->stream && work[-1].start <= work->start));
    }
    for (size_t i = 0; i < recording->overheads.count; i++) {
        const struct mp_recorded_overhead *item = &recording->overheads.items[i];
        assert_true(item->start <= item->end && item->end <= recording->duration);
        assert_true(i == 0 || item[-1].thread < item->thread ||
                    (item[-1].thread == item->thread && item[-1].start <= item->start));
    }
}

/* The blocks that are said to be live at a peak add up to its first row. */
static void assert_blocks(const struct mp_recording *recording)
{
    uint64_t requested[MP_MOST_DEVICES] = {0};
    for (size_t i = 0; i < recording->blocks.count; i++) {
        const struct mp_recorded_block *block = &recording->blocks.items[i];
        assert_true(block->device < MP_MOST_DEVICES && block->kind < MP_MEMORY_KINDS);
        assert_true(block->stack < recording->stacks.count && block->tag < recording->texts.count);
        assert_true(block->stream < recording->streams.count && block->born <= block->died);
        assert_true((block->died == MP_NEVER ? block->born : block->died) <= recording->duration);
        const struct mp_device_memory *memory = &recording->memory[block->device];
        if (mp_is_device_memory(block->kind) && i < memory->blocks_before_peak &&
            block->died > memory->peak.time)
            requested[block->device] += block->bytes;
    }
    for (size_t i = 0; i < MP_MOST_DEVICES; i++)
        assert_int_equal(recording->memory[i].peak.rows[MP_ROW_REQUESTED], requested[i]);
}

static void assert_balance(const struct mp_recording *recording, const struct mp_balance *balance)
{
    assert_true(balance->time <= recording->duration);
    for (int row = 0; row < MP_ROW_UNEXPLAINED; row++)
        assert_true(balance->rows[row] >= 0);
}

void assert_promises(const struct mp_recording *recording)
{
    assert_tables(recording);
    assert_calls(recording);
    assert_work(recording);
    assert_blocks(recording);
    for (size_t device = 0; device < MP_MOST_DEVICES; device++) {
        const struct mp_device_memory *memory = &recording->memory[device];
        assert_true(recording->devices[device].name && recording->devices[device].neighbour_name);
        assert_true(memory->timeline.count <= MP_TIMELINE_POINTS);
        assert_balance(recording, &memory->peak);
        for (size_t i = 0; i < memory->timeline.count; i++) {
            const struct mp_balance *point = &memory->timeline.items[i];
            assert_balance(recording, point);
            assert_true(i == 0 || point[-1].time < point->time);
        }
    }
}

void assert_rows(const struct mp_balance *balance, const uint64_t rows[MP_ROWS])
{
    for (int row = 0; row < MP_ROWS; row++) {
        if (balance->rows[row] != (int64_t)rows[row])
            fail_msg("row %d is %lld, not %lld", row, (long long)balance->rows[row],
                     (long long)rows[row]);
    }
}

const struct mp_balance *final_balance(void)
{
    assert_true(loaded.memory[0].timeline.count > 0);
    return &loaded.memory[0].timeline.items[loaded.memory[0].timeline.count - 1];
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    *seed ^= *seed << 17;
    return *seed % bound;
}
