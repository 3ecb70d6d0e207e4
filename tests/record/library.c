/* MILLPOND_RECORD in a program that uses the library. */
#include "os/process.h"
#include "support.h"
#include "support/process.h"

#include <unistd.h>

#if !defined(_WIN32)
#include <sys/resource.h>
#endif

static void record_to(const char *name)
{
    enter_new_folder();
    setenv("MILLPOND_RECORD", name, 1);
}

static void run_child(void (*body)(const void *), const void *argument)
{
    child_expect_success(child_start(body, argument));
}

static void use_everything(const void *unused)
{
    (void)unused;
    driver_start();
    CUstream streams[] = {stream_new(), stream_new()};
    void *host = NULL;
    expect_ok(millpond_set_tag("decoder"));
    struct block shared = block_new(3 * MP_MIB + 1, streams[0]);
    expect_ok(millpond_set_tag(NULL));
    expect_ok(millpond_host_malloc(&host, 1000, MILLPOND_HOST_READ_WRITE));
    expect_ok(millpond_upload(shared.ptr, host, 1000, streams[0]));
    expect_ok(millpond_retain(shared.ptr));
    block_free(shared, streams[0]);
    block_new(MP_MIB, streams[1]);
    block_free(shared, streams[1]);
    expect_ok(millpond_host_free(host, streams[0]));
    expect_out_of_memory(MP_GIB << 12, NULL);
}

TEST_ALONE(the_library_records_blocks_owners_tags_and_copies)
{
    record_to(RECORDING);
    run_child(use_everything, NULL);
    load(RECORDING);
    expect_equal(recording.ending, MP_ENDED_AT_EXIT);
    expect_equal(recording.blocks.count, 3);
    const struct mp_recorded_block *blocks = recording.blocks.items;
    expect(strcmp(recording.texts.items[blocks[0].tag], "decoder") == 0 && !blocks[2].tag,
           "wrong tags");
    expect(blocks[0].stack && blocks[0].stream && blocks[0].stream != blocks[2].stream, "no place");
    expect(blocks[0].died > blocks[2].born && blocks[0].died != MP_NEVER, "the retain was missed");
    expect_equal(blocks[2].died, MP_NEVER);
    expect_equal(recording.peak_host_bytes, 1000);
    expect_equal(calls_of_type(MP_RECORD_COPY), 1);
    expect_equal(calls_of_type(MP_RECORD_ALLOCATION), 4);
    const int64_t *rows = recording.memory[0].peak.rows;
    expect_equal(rows[MP_ROW_REQUESTED], 4 * MP_MIB + 1);
    expect_equal(rows[MP_ROW_ROUNDING], 511);
    expect_equal((rows[MP_ROW_PENDING] + rows[MP_ROW_IDLE] + 512) % (int64_t)(2 * MP_MIB), 0);
}

static void record_by_call(const void *unused)
{
    expect_status(millpond_record(""), MILLPOND_ERROR_INVALID_VALUE);
    expect_status(millpond_record("missing/" RECORDING), MILLPOND_ERROR_INVALID_VALUE);
    expect_error_to_say("the recording's path is \"missing/");
    driver_start();
    block_free(block_new(MP_MIB, NULL), NULL);
    expect_status(millpond_record(RECORDING), MILLPOND_ERROR_UNSUPPORTED);
    expect_error_to_say("before the first allocation");

    expect_ok(millpond_trim(0, 0));
    expect_ok(millpond_record(RECORDING));
    expect_status(millpond_record("second.mpr"), MILLPOND_ERROR_UNSUPPORTED);
    expect_error_to_say("recorded already");
    use_everything(unused);
}

TEST_ALONE(a_call_starts_a_recording_while_the_pool_is_empty)
{
    enter_new_folder();
    run_child(record_by_call, NULL);
    load(RECORDING);
    expect_equal(recording.ending, MP_ENDED_AT_EXIT);
    expect_equal(recording.blocks.count, 3);
    expect(access("second.mpr", F_OK) != 0, "a refused recording left a file");
}

static void churn(void *seed)
{
    CUstream stream = stream_new();
    struct block blocks[8] = {0};
    for (int i = 0; i < 500; i++) {
        struct block *block = &blocks[random_below(seed, COUNT(blocks))];
        block_free(*block, stream);
        *block = block_new(random_size(seed, 22), stream);
    }
    for (size_t i = 0; i < COUNT(blocks); i++)
        block_free(blocks[i], stream);
}

static void churn_on_threads_and_die(const void *unused)
{
    (void)unused;
    uint64_t seeds[] = {1, 2, 3, 4};
    fixture_begin(TEST_KIND_YOUNG);
    threads_run(churn, seeds);
    process_kill_self();
}

TEST_ALONE(a_kill_loses_no_block_of_any_thread)
{
    record_to(RECORDING);
    process_wait(child_start(churn_on_threads_and_die, NULL));
    load(RECORDING);
    expect_equal(recording.ending, MP_ENDED_EARLY);
    expect_equal(recording.blocks.count, 2000);
    for (size_t i = 0; i < recording.blocks.count; i++)
        expect(recording.blocks.items[i].died != MP_NEVER, "block %zu was not freed", i);
}

/* Windows has no cancellation, no limit on files and no fork. */
#if !defined(_WIN32)
static void *allocate_until_cancelled(void *unused)
{
    for (;; pthread_testcancel())
        block_free(block_new(MP_KIB, NULL), NULL);
    return unused;
}

static void cancel_threads(const void *unused)
{
    (void)unused;
    driver_start();
    block_free(block_new(MP_KIB, NULL), NULL);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        expect(pthread_create(&thread, NULL, allocate_until_cancelled, NULL) == 0, "no thread");
        mp_os_sleep(200000);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
}

TEST_ALONE(a_cancelled_thread_leaves_no_lock_behind)
{
    /* A real driver has cancellation points of its own. */
    skip_unless(on_emulator());
    record_to(RECORDING);
    run_child(cancel_threads, NULL);
    load(RECORDING);
    expect_equal(recording.ending, MP_ENDED_AT_EXIT);
    expect_equal(calls_of_type(MP_RECORD_FREE), recording.blocks.count);
}

static void allocate_with_little_disk(const void *unused)
{
    (void)unused;
    expect(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4000, 4000}) == 0, "cannot limit files");
    driver_start();
    for (int i = 0; i < 200; i++)
        block_free(block_new(MP_KIB, NULL), NULL);
}

TEST_ALONE(a_file_that_cannot_grow_ends_the_recording_and_not_the_program)
{
    record_to(RECORDING);
    run_child(allocate_with_little_disk, NULL);
    load(RECORDING);
    expect_equal(recording.ending, MP_ENDED_EARLY);
    expect(recording.blocks.count > 0 && recording.blocks.count < 200, "%zu blocks",
           recording.blocks.count);
}

static void free_in_a_child(const void *block)
{
    block_free(*(const struct block *)block, NULL);
}

static void fork_between_calls(const void *unused)
{
    (void)unused;
    driver_start();
    struct block block = block_new(MP_MIB, NULL);
    pid_t child = fork();
    if (child == 0) {
        free_in_a_child(&block);
        _exit(millpond_set_tag("child") == MILLPOND_OK ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    child_expect_success(child);
    block_new(MP_MIB, NULL);
}

TEST_ALONE(case_07_a_fork_leaves_the_parents_recording_whole)
{
    record_to(RECORDING);
    run_child(fork_between_calls, NULL);
    load(RECORDING);
    expect_equal(recording.ending, MP_ENDED_AT_EXIT);
    expect_equal(recording.blocks.count, 2);
    expect_equal(calls_of_type(MP_RECORD_FREE), 0);
}
#endif

static void allocate_once(const void *unused)
{
    (void)unused;
    block_free(block_new(MP_KIB, NULL), NULL);
}

TEST_ALONE(a_rank_and_a_taken_name_get_names_of_their_own)
{
    record_to(RECORDING);
    char host[64];
    char path[128];
    mp_os_host_name(host, sizeof host);
    host[strcspn(host, ".")] = '\0';
    setenv("RANK", "3", 1);
    run_child(allocate_once, NULL);
    snprintf(path, sizeof path, "run.%s.rank3.mpr", host);
    load(path);
    expect_equal(recording.rank, 3);

    struct mp_os_log taken;
    size_t no_bytes = 0;
    expect(mp_os_log_open(&taken, path, NULL, &no_bytes) == 0, "cannot take the name");
    pid_t second = child_start(allocate_once, NULL);
    child_expect_success(second);
    snprintf(path, sizeof path, "run.%s.rank3.pid%d.mpr", host, (int)second);
    load(path);
    expect_equal(recording.pid, second);
}

TEST_ALONE(another_file_is_never_replaced)
{
    record_to("notes.txt");
    FILE *notes = fopen("notes.txt", "w");
    expect(notes && fputs("mine", notes) >= 0 && fclose(notes) == 0, "cannot write a file");
    void *ptr = NULL;
    expect_status(millpond_malloc(&ptr, 1, NULL), MILLPOND_ERROR_INVALID_VALUE);
    expect_error_to_say("MILLPOND_RECORD is \"notes.txt\": it would replace");
    notes = fopen("notes.txt", "r");
    expect(notes && fseek(notes, 0, SEEK_END) == 0 && ftell(notes) == 4, "the file has changed");
    fclose(notes);
    setenv("MILLPOND_RECORD", "missing/run.mpr", 1);
    expect_status(millpond_malloc(&ptr, 1, NULL), MILLPOND_ERROR_INVALID_VALUE);
    expect_error_to_say("No such file");
}
