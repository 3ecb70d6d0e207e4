/* The drop-in's recording of program.c, which lies beside this test, as the command does. */
#include "support.h"

#include <unistd.h>

static void run_command(const void *words)
{
    char command[4200];
    char program[4200];
    char folder[4096] = "";
    expect(readlink("/proc/self/exe", folder, sizeof folder - 1) > 0, "cannot find this test");
    *strrchr(folder, '/') = '\0';
    snprintf(command, sizeof command, "%s/millpond", folder);
    snprintf(program, sizeof program, "%s/record_program", folder);
    char *const *start = words;
    expect(freopen("output", "w", stdout), "cannot write a file");
    execv(command, (char *[]){command, start[0], start[1], RECORDING, "--", program, NULL});
    expect(false, "cannot run %s", command);
}

static void expect_every_kind(const char *command, const char *option)
{
    enter_new_folder();
    child_expect_success(child_start(run_command, (const char *[]){command, option}));
    load(RECORDING);
    expect_equal(recording.ending, MP_ENDED_AT_EXIT);
    expect_equal(block_of_kind(MP_MEMORY_PLAIN)->bytes, 4000);
    expect_equal(block_of_kind(MP_MEMORY_PITCHED)->bytes, 10000);
    expect_equal(block_of_kind(MP_MEMORY_PINNED)->bytes, 300);
    expect_equal(block_of_kind(MP_MEMORY_REGISTERED)->bytes, 200);
    expect_equal(block_of_kind(MP_MEMORY_MILLPOND)->bytes, MP_MIB);
    for (size_t i = 0; i < recording.blocks.count; i++) {
        const struct mp_recorded_block *block = &recording.blocks.items[i];
        expect(block->stack && block->tag && block->died != MP_NEVER, "block %zu lacks something",
               i);
    }
    expect_equal(calls_of_type(MP_RECORD_COPY), 2);
    expect_equal(calls_of_type(MP_RECORD_WAIT), 1);

    /*
     * The library's own driver calls are no blocks, and a released page lasts while it is mapped.
     */
    const int64_t *rows = recording.memory[0].peak.rows;
    bool has_new_kinds = recording.blocks.count > 5;
    expect_equal(recording.blocks.count, has_new_kinds ? 7 : 5);
    expect_equal(rows[MP_ROW_REQUESTED], MP_MIB + 14000 + (has_new_kinds ? 40 * MP_MIB : 0));
    expect_at_most(100 * llabs(rows[MP_ROW_UNEXPLAINED]), rows[MP_ROW_CONTEXT]);
    expect_at_most(100 * MP_MIB, rows[MP_ROW_CONTEXT]);
}

TEST_ALONE(explain_records_every_kind_and_caches_nothing)
{
    expect_every_kind("explain", "-o");
    expect_equal(block_of_kind(MP_MEMORY_PLAIN)->flags, 0);
}

TEST_ALONE(run_records_every_kind_and_its_cache)
{
    expect_every_kind("run", "--record");
    expect_equal(block_of_kind(MP_MEMORY_PLAIN)->flags, MP_BLOCK_CACHED);
}
