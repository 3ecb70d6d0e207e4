/* Whatever its bytes, a file loads with every promise kept, or is refused with a cause. */
#include "support.h"

#include "report/recording_read.h"

#define ROUNDS 1000

struct sample {
    union {
        uint64_t words[512];
        unsigned char bytes[4096];
    };
    size_t length;
};

static void write_memory(struct builder *builder)
{
    builder_neighbours(builder, MP_NEIGHBOURS_BEFORE, MP_MIB, 0, NULL);
    builder_usage(builder, MP_USAGE_AFTER_CONTEXT, 500 * MP_MIB);
    builder_pool(builder, MP_MEMORY_MILLPOND, 0, 8 * MP_MIB, MP_MIB);
    for (unsigned kind = 0; kind < MP_MEMORY_KINDS; kind++)
        builder_allocate(builder, kind, GRANULE(kind % 8), 3000000);
    builder_usage(builder, MP_USAGE_AFTER_CODE, 600 * MP_MIB);
    builder_neighbours(builder, MP_NEIGHBOURS_LISTED, 2 * MP_MIB, 42, "python");
    builder_retain(builder, GRANULE(6));
    for (unsigned i = 0; i < 8; i += 2)
        builder_free(builder, GRANULE(i));
    builder->block_flags = MP_BLOCK_BACKING;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(20), 4096);
    builder->block_flags = MP_BLOCK_CACHED;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(20), 4000);
    builder_context_end(builder);
}

/* It has a record of every type. */
static struct sample make_sample(void)
{
    struct builder *builder = start_recording(MP_RECORDER_RUN);
    uint64_t frame = BUILDER_FRAME(builder_module(builder, "/bin/job", "ab"), 0x40);
    builder->stack = builder_stack(builder, &frame, 1);
    builder->stream = builder_stream(builder, 7, MP_STREAM_LEGACY);
    builder_device(builder, "GPU", MP_GIB, 0);
    builder_note(builder, MP_NOTE_GAP, "A gap.");
    write_memory(builder);
    builder_copy(builder, MP_COPY_UPLOAD, 100, 1, 0);
    builder_wait(builder, MP_WAIT_STREAM, 0);
    builder_event(builder, MP_EVENT_RECORDED, 1);
    builder_launch(builder, MP_LAUNCH_KERNEL);
    builder_work(builder, MP_WORK_KERNEL, 1, 50, 60, 70, 80);
    builder_work(builder, MP_WORK_FILL, 0, 10, 20, 30, 40);
    builder_overhead(builder, MP_OVERHEAD_LOADING, 10, 20);
    builder_end(builder, MP_END_EXIT);
    load_recording();
    assert_int_equal(loaded.ending, MP_ENDED_AT_EXIT);

    struct sample sample = {0};
    FILE *file = fopen(builder->path, "rb");
    assert_non_null(file);
    sample.length = fread(sample.bytes, 1, sizeof sample.bytes, file);
    fclose(file);
    assert_int_equal(sample.length, loaded.good_bytes);
    return sample;
}

static FILE *open_bytes(void *bytes, size_t length)
{
#if defined(_WIN32)
    FILE *file = tmpfile();
    assert_true(file && fwrite(bytes, 1, length, file) == length);
    rewind(file);
    return file;
#else
    return fmemopen(bytes, length, "rb");
#endif
}

static bool try_loading(struct sample *sample, size_t length)
{
    mp_recording_release(&loaded);
    FILE *file = open_bytes(sample->bytes, length);
    assert_non_null(file);
    struct mp_problem problem;
    bool is_loaded = mp_recording_read(file, &loaded, NULL, &problem);
    fclose(file);
    assert_int_equal(mp_problem_is_set(&problem), !is_loaded);
    if (is_loaded)
        assert_promises(&loaded);
    return is_loaded;
}

static struct mp_record head_at(const struct sample *sample, size_t offset)
{
    struct mp_record head;
    memcpy(&head, sample->bytes + offset, sizeof head);
    return head;
}

static void every_cut_loads_up_to_its_last_whole_record(void **state)
{
    (void)state;
    struct sample sample = make_sample();
    size_t whole = sizeof(struct mp_preamble);
    bool has_process = false;
    for (size_t length = 1; length < sample.length; length++) {
        struct mp_record head = head_at(&sample, whole);
        if (length == whole + head.size) {
            whole = length;
            has_process |= head.type == MP_RECORD_PROCESS;
        }
        assert_int_equal(try_loading(&sample, length), has_process);
        assert_true(!has_process ||
                    (loaded.good_bytes == whole && loaded.ending == MP_ENDED_EARLY));
    }
}

static void a_changed_byte_is_noticed(void **state)
{
    (void)state;
    const struct sample good = make_sample();
    size_t first = sizeof(struct mp_preamble);
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        struct sample sample = good;
        size_t at = first + random_below(&seed, sample.length - first);
        sample.bytes[at] ^= (unsigned char)(1 + random_below(&seed, 255));
        if (try_loading(&sample, sample.length))
            assert_true(loaded.good_bytes <= at && loaded.ending != MP_ENDED_AT_EXIT);
    }
}

static void spoil(struct sample *sample, uint64_t *seed)
{
    size_t count = sample->length / sizeof(uint64_t);
    size_t at = 3 + random_below(seed, count - 3);
    uint64_t power = (uint64_t)1 << random_below(seed, 64);
    const uint64_t values[] = {0,
                               UINT64_MAX,
                               power,
                               power - 1,
                               sample->words[at] ^ power,
                               sample->words[at] + power,
                               sample->words[at] - power,
                               sample->words[random_below(seed, count)]};
    sample->words[at] = values[random_below(seed, sizeof values / sizeof *values)];
}

static void mend_checksums(struct sample *sample)
{
    for (size_t at = sizeof(struct mp_preamble); at < sample->length;) {
        struct mp_record head = head_at(sample, at);
        if (head.size == 0 || head.size % sizeof head != 0 || at + head.size > sample->length)
            return;
        head.checksum = mp_record_checksum(sample->bytes + at, head.size);
        memcpy(sample->bytes + at, &head, sizeof head);
        at += head.size;
    }
}

static void absurd_values_with_good_checksums_break_no_promise(void **state)
{
    (void)state;
    const struct sample good = make_sample();
    size_t whole_count = 0;
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        struct sample sample = good;
        for (uint64_t i = 0; i <= round % 6; i++)
            spoil(&sample, &seed);
        mend_checksums(&sample);
        whole_count += try_loading(&sample, sample.length) && loaded.ending == MP_ENDED_AT_EXIT;
    }
    assert_in_range(whole_count, ROUNDS / 10, ROUNDS * 9 / 10);
}

static void sums_that_could_overflow_are_damage(void **state)
{
    (void)state;
    for (int is_pool = 0; is_pool <= 1; is_pool++) {
        struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
        for (uint64_t i = 0; i < 10000; i++) {
            if (is_pool)
                builder_pool(builder, MP_MEMORY_DRIVER_POOL, i, (uint64_t)1 << 50, 0);
            else
                builder_allocate(builder, MP_MEMORY_PLAIN, i, (uint64_t)1 << 50);
        }
        load_recording();
        assert_int_equal(loaded.ending, MP_ENDED_AT_DAMAGE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(every_cut_loads_up_to_its_last_whole_record),
        RECORDING_TEST(a_changed_byte_is_noticed),
        RECORDING_TEST(absurd_values_with_good_checksums_break_no_promise),
        RECORDING_TEST(sums_that_could_overflow_are_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
