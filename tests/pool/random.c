/*
 * Threads take random steps on one pool, in phases. Between phases the accounts are compared
 * with what the threads hold. A seed fixes each thread's choices, though not their interleaving.
 *
 * The world is stopped while a capture begins, which the library cannot see yet, and while a failed
 * request is judged.
 */
#include "support/suite.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#define WORKERS 4
#define STREAMS 3
#define HOLDINGS 16
#define MAILBOXES 8
#define GRAPHS 2
#define STEPS_PER_PHASE 250

/* One owner's claim on a block, whose next use must be on `stream`. */
struct holding {
    struct block block;
    CUstream stream;
};

struct mailbox {
    struct block block;
    CUevent ready;
};

struct worker {
    uint64_t seed;
    CUstream streams[STREAMS];
    struct holding holdings[HOLDINGS];
    struct graph graphs[GRAPHS];
};

struct step {
    void (*take)(struct worker *);
    unsigned weight;
};

struct plan {
    const struct step *steps;
    size_t step_count;
    /* What an owner does with a block just before it frees it. */
    void (*last_use)(struct holding *);
};

static const struct plan *plan;
static struct worker workers[WORKERS];
static atomic_int captures_in_progress;
static atomic_uint judged_failures;
static pthread_mutex_t mail_lock = PTHREAD_MUTEX_INITIALIZER;
static struct mailbox mailboxes[MAILBOXES];

static uint64_t choose(struct worker *worker, uint64_t bound)
{
    return random_below(&worker->seed, bound);
}

static CUstream any_stream(struct worker *worker)
{
    return worker->streams[choose(worker, STREAMS)];
}

static struct holding *any_holding(struct worker *worker)
{
    return &worker->holdings[choose(worker, HOLDINGS)];
}

static void stop_the_world(void)
{
    world_leave();
    world_stop();
}

static void resume_the_world(void)
{
    world_resume();
    world_enter();
}

static bool try_to_allocate(struct block *block, CUstream stream)
{
    millpond_status status = millpond_malloc(&block->ptr, block->bytes, stream);
    expect(status == MILLPOND_OK || status == MILLPOND_ERROR_OUT_OF_MEMORY, "%s",
           millpond_last_error());
    return status == MILLPOND_OK;
}

/* A failure is false if there is room for the request once every idle page has been returned. */
static void retry_and_judge(struct block *block, CUstream stream)
{
    if (captures_in_progress > 0 || try_to_allocate(block, stream))
        return;
    expect_ok(millpond_trim(0, 0));
    uint64_t room = mp_excess(options_in_force().limit_bytes, stats().held_bytes);
    expect(room < mp_round_up(block->bytes, SMALLEST_PAGE), "a trim made room for %s after: %s",
           mp_size_format(room).text, millpond_last_error());
    judged_failures++;
}

static void give_up(struct worker *worker, struct holding *holding)
{
    if (!holding->block.ptr)
        return;
    plan->last_use(holding);
    block_free(holding->block, choose(worker, 8) ? holding->stream : MILLPOND_ANY_STREAM);
    *holding = (struct holding){0};
}

static void replace_block(struct worker *worker)
{
    struct holding *holding = any_holding(worker);
    give_up(worker, holding);
    holding->stream = any_stream(worker);
    holding->block.bytes = random_size(&worker->seed, 26);
    CUstream named = choose(worker, 8) ? holding->stream : MILLPOND_ANY_STREAM;
    if (!try_to_allocate(&holding->block, named)) {
        stop_the_world();
        retry_and_judge(&holding->block, named);
        resume_the_world();
    }
    if (holding->block.ptr)
        block_fill(&holding->block, holding->stream);
}

static void free_block(struct worker *worker)
{
    give_up(worker, any_holding(worker));
}

static void change_stream(struct worker *worker)
{
    struct holding *holding = any_holding(worker);
    CUstream stream = any_stream(worker);
    if (holding->block.ptr)
        stream_follow(stream, holding->stream);
    holding->stream = stream;
}

static void trade(struct worker *worker, struct mailbox *mail)
{
    struct mailbox *mailbox = &mailboxes[choose(worker, MAILBOXES)];
    pthread_mutex_lock(&mail_lock);
    struct mailbox found = *mailbox;
    *mailbox = *mail;
    pthread_mutex_unlock(&mail_lock);
    *mail = found;
}

static void receive(struct worker *worker, struct mailbox mail)
{
    if (!mail.block.ptr)
        return;
    struct holding *holding = any_holding(worker);
    give_up(worker, holding);
    *holding = (struct holding){mail.block, any_stream(worker)};
    expect_cuda(mp_cuda.stream_wait_event(holding->stream, mail.ready, 0));
    expect_cuda(mp_cuda.event_destroy(mail.ready));
}

/* Hands a block to whichever thread comes next, or shares it with that thread. */
static void post_block(struct worker *worker)
{
    struct holding *holding = any_holding(worker);
    if (!holding->block.ptr)
        return;
    struct mailbox mail = {holding->block, event_after(holding->stream)};
    if (choose(worker, 2))
        expect_ok(millpond_retain(holding->block.ptr));
    else
        *holding = (struct holding){0};
    trade(worker, &mail);
    receive(worker, mail);
}

static void hold_stream(struct worker *worker)
{
    gate_hold(any_stream(worker));
}

static void replace_stream(struct worker *worker)
{
    CUstream *stream = &worker->streams[choose(worker, STREAMS)];
    for (size_t i = 0; i < HOLDINGS; i++) {
        if (worker->holdings[i].stream == *stream)
            give_up(worker, &worker->holdings[i]);
    }
    stream_delete(*stream);
    *stream = stream_new();
}

static void age_stream(struct worker *worker)
{
    CUstream stream = any_stream(worker);
    struct block block = {.bytes = 512};
    for (int i = 0; i < 70 && try_to_allocate(&block, stream); i++)
        block_free(block, stream);
}

static void write_a_temporary(struct worker *worker, CUstream stream)
{
    struct block block = {.bytes = random_size(&worker->seed, 22)};
    if (!try_to_allocate(&block, stream))
        return;
    block_fill(&block, stream);
    block_free(block, stream);
}

/* Global mode would forbid the other threads' own waits. */
static struct graph capture(struct worker *worker, CUstream stream)
{
    stop_the_world();
    captures_in_progress++;
    capture_begin(stream, choose(worker, 2) ? CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
                                            : CU_STREAM_CAPTURE_MODE_RELAXED);
    write_a_temporary(worker, stream);
    resume_the_world();
    for (int i = 0; i < 3; i++) {
        mp_os_yield();
        write_a_temporary(worker, stream);
    }
    struct graph graph = capture_end(stream);
    captures_in_progress--;
    return graph;
}

/* Launches of one executable run one after another, on whichever streams. */
static void capture_or_launch(struct worker *worker)
{
    struct graph *graph = &worker->graphs[choose(worker, GRAPHS)];
    if (graph->executable)
        graph_launch(graph, any_stream(worker));
    else if (can_launch_graphs())
        *graph = capture(worker, any_stream(worker));
}

static void change_limit(struct worker *worker)
{
    set_limit(choose(worker, 4) ? (128 + choose(worker, 384)) * MP_MIB : 0);
}

static void trim(struct worker *worker)
{
    expect_ok(millpond_trim(0, choose(worker, 512) * MP_MIB));
}

static void inspect(struct worker *worker)
{
    (void)worker;
    expect_at_most(stats().live_blocks, WORKERS * (HOLDINGS + 2) + MAILBOXES);
    expect_sound();
}

static void take_steps(void *worker)
{
    unsigned total_weight = 0;
    for (size_t i = 0; i < plan->step_count; i++)
        total_weight += plan->steps[i].weight;
    for (int i = 0; i < STEPS_PER_PHASE; i++) {
        const struct step *step = plan->steps;
        for (uint64_t lot = choose(worker, total_weight); lot >= step->weight; step++)
            lot -= step->weight;
        world_enter();
        step->take(worker);
        world_leave();
    }
}

struct model {
    struct block blocks[WORKERS * HOLDINGS + MAILBOXES];
    size_t count;
    uint64_t requested_bytes;
    uint64_t aligned_bytes;
};

static void model_add(struct model *model, struct block block)
{
    if (!block.ptr)
        return;
    for (size_t i = 0; i < model->count; i++) {
        if (model->blocks[i].ptr == block.ptr && model->blocks[i].pattern == block.pattern)
            return;
        expect(!blocks_overlap(model->blocks[i], block), "two live blocks overlap");
    }
    model->blocks[model->count++] = block;
    model->requested_bytes += block.bytes;
    model->aligned_bytes += mp_round_up(block.bytes, 512);
}

static void compare_with_model(void)
{
    struct model model = {0};
    for (size_t i = 0; i < WORKERS * HOLDINGS; i++)
        model_add(&model, workers[i / HOLDINGS].holdings[i % HOLDINGS].block);
    for (size_t i = 0; i < MAILBOXES; i++)
        model_add(&model, mailboxes[i].block);
    expect_equal(stats().live_blocks, model.count);
    expect_equal(stats().requested_bytes, model.requested_bytes);
    expect_equal(stats().padding_bytes, model.aligned_bytes - model.requested_bytes);
    expect_sound();
}

/* Memory that came back in the middle of a judgement would make a true failure look false. */
static void delete_graphs(void)
{
    for (size_t i = 0; i < WORKERS * GRAPHS; i++)
        graph_delete(&workers[i / GRAPHS].graphs[i % GRAPHS]);
    expect_cuda(mp_cuda.context_synchronize());
    expect_trim_to_leave_nothing_pending();
}

static void begin(const struct plan *chosen)
{
    uint64_t seed = setting("MILLPOND_TEST_SEED", mp_os_nanoseconds() % 1000000);
    print_message("MILLPOND_TEST_SEED=%" PRIu64 "\n", seed);
    plan = chosen;
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i] = (struct worker){.seed = random_below(&seed, UINT64_MAX)};
        for (size_t stream = 0; stream < STREAMS; stream++)
            workers[i].streams[stream] = stream_new();
    }
    set_limit(256 * MP_MIB);
    gatekeeper_start(2);
}

static void run(const struct plan *chosen)
{
    uint64_t phases = setting("MILLPOND_TEST_PHASES", SANITIZED ? 4 : 12);
    set_watchdog((unsigned)(120 + phases));
    begin(chosen);
    for (uint64_t phase = 1; phase <= phases; phase++) {
        threads_run(take_steps, workers);
        compare_with_model();
        if (phase % 3 == 0 || phase == phases)
            delete_graphs();
    }
    for (size_t i = 0; i < MAILBOXES; i++) {
        receive(&workers[0], mailboxes[i]);
        mailboxes[i] = (struct mailbox){0};
    }
    for (size_t i = 0; i < WORKERS * HOLDINGS; i++)
        give_up(&workers[i / HOLDINGS], &workers[i / HOLDINGS].holdings[i % HOLDINGS]);
    print_message("%u failed requests were judged true\n", atomic_exchange(&judged_failures, 0));
}

static void read_block(struct holding *holding)
{
    block_check(&holding->block, holding->stream);
}

TEST(random_steps_keep_every_promise)
{
    static const struct step steps[] = {{replace_block, 400}, {free_block, 100},
                                        {change_stream, 100}, {post_block, 100},
                                        {hold_stream, 60},    {replace_stream, 10},
                                        {age_stream, 15},     {capture_or_launch, 15},
                                        {change_limit, 2},    {trim, 2},
                                        {inspect, 10}};
    static const struct plan everything = {steps, COUNT(steps), read_block};
    run(&everything);
}

static void write_block(struct holding *holding)
{
    block_fill(&holding->block, holding->stream);
}

/* These steps use no event of their own, so a race can only come from the library's fences. */
static const struct step eventless_steps[] = {{replace_block, 400},
                                              {free_block, 200},
                                              {hold_stream, 100},
                                              {replace_stream, 10},
                                              {age_stream, 10}};
static const struct plan eventless = {eventless_steps, COUNT(eventless_steps), write_block};

TEST(random_steps_without_events_pass_with_every_fence_in_place)
{
    skip_unless(on_emulator());
    run(&eventless);
}

static void expect_a_race_without(const void *symbol)
{
    fixture_begin(TEST_KIND_YOUNG);
    begin(&eventless);
    emulator.drop_ordering(symbol);
    for (int phase = 0; phase < 50 && emulator.violations() == 0; phase++)
        threads_run(take_steps, workers);
    expect(emulator.violations() > 0, "nothing noticed that %s orders nothing",
           (const char *)symbol);
    _exit(0);
}

TEST_ALONE(sabotage_of_any_fence_fails_the_random_steps)
{
    use_profile("default");
    static const char *const symbols[] = {"cuEventRecord", "cuStreamWaitEvent", "cuCtxRecordEvent"};
    for (size_t i = 0; i < COUNT(symbols); i++)
        child_expect_success(child_start(expect_a_race_without, symbols[i]));
}
