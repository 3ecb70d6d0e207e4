/* Every stored recording opens whole, and there is one of each format version. */
#include "report/recording.h"

#include <dirent.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

/* Counted from the types in the records' heads, without the loader. */
static const struct stored {
    const char *name;
    uint32_t version;
    uint64_t bytes;
    uint64_t records;
    size_t stacks;
    size_t blocks;
    size_t calls;
    size_t work;
} stored[] = {
    {"busy_gpu.mpr", 1, 3008, 73, 6, 0, 9, 10},
    {"clean.mpr", 1, 8376, 169, 6, 0, 9, 106},
    {"event.mpr", 1, 3320, 78, 7, 0, 13, 11},
    {"full_queue.mpr", 1, 87008, 1573, 7, 0, 9, 1509},
    {"legacy_stream.mpr", 1, 2952, 71, 6, 0, 9, 10},
    {"loading.mpr", 1, 3256, 79, 7, 0, 10, 10},
    {"other_process.mpr", 1, 3024, 75, 7, 0, 9, 6},
    {"own_stream.mpr", 1, 2984, 72, 6, 0, 9, 10},
    {"pytorch.mpr", 1, 31384, 585, 26, 6, 119, 130},
    {"thrust_sort.mpr", 1, 167264, 3088, 13, 300, 1109, 1600},
};

#define STORED_COUNT (sizeof stored / sizeof stored[0])

static uint32_t version_of(const char *path)
{
    struct mp_preamble preamble = {0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(&preamble, sizeof preamble, 1, file), 1);
    fclose(file);
    return preamble.version;
}

static void expect_whole(const struct stored *expected)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", RECORDINGS_FOLDER, expected->name);
    print_message("%s\n", expected->name);
    assert_int_equal(version_of(path), expected->version);

    static struct mp_recording recording;
    struct mp_problem problem;
    assert_true(mp_recording_load(path, &recording, &problem));
    assert_int_equal(recording.ending, MP_ENDED_AT_EXIT);
    assert_int_equal(recording.good_bytes, expected->bytes);
    assert_int_equal(recording.record_count, expected->records);
    /* Stack 0 stands for none. */
    assert_int_equal(recording.stacks.count - 1, expected->stacks);
    assert_int_equal(recording.blocks.count, expected->blocks);
    assert_int_equal(recording.calls.count, expected->calls);
    assert_int_equal(recording.work.count, expected->work);
    assert_int_equal(recording.notes.count, 0);
    mp_recording_release(&recording);
}

static void each_opens_whole(void **state)
{
    (void)state;
    for (size_t i = 0; i < STORED_COUNT; i++)
        expect_whole(&stored[i]);
}

static void none_is_missing_from_the_table(void **state)
{
    (void)state;
    DIR *folder = opendir(RECORDINGS_FOLDER);
    assert_non_null(folder);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += strstr(entry->d_name, MP_RECORDING_SUFFIX) != NULL;
    closedir(folder);
    assert_int_equal(count, STORED_COUNT);
}

static void each_version_has_one(void **state)
{
    (void)state;
    for (uint32_t version = 1; version <= MP_RECORDING_VERSION; version++) {
        size_t count = 0;
        for (size_t i = 0; i < STORED_COUNT; i++)
            count += stored[i].version == version;
        if (count == 0)
            fail_msg("store a recording of format version %u in tests/recordings", version);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_opens_whole),
                                       cmocka_unit_test(none_is_missing_from_the_table),
                                       cmocka_unit_test(each_version_has_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
