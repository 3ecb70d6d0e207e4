/*
 * Threads churn blocks between streams that come and go, with captures and trims, in a pool that is
 * always nearly full. MILLPOND_TEST_SECONDS says for how long.
 */
#include "budget.h"
#include "kernels.h"
#include "own_heap.h"
#include "support/suite.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORKERS 16
#define STREAMS 4
#define HOLDINGS 20
#define MAILBOXES 16
#define BLOCK_WORD_BITS 23
#define GRAPH_WORD_BITS 18
#define GRAPH_BLOCKS 3
#define CAPTURE_INTERVAL_NANOSECONDS 50000000
#define READINGS 12
#define NANOSECONDS_PER_SECOND 1000000000U

struct worker {
    uint64_t seed;
    CUstream streams[STREAMS];
    struct holding holdings[HOLDINGS];
    struct thread thread;
};

/* `ready` is recorded behind the filling of the block. */
struct mail {
    struct holding holding;
    CUevent ready;
};

static pthread_mutex_t mail_lock = PTHREAD_MUTEX_INITIALIZER;
static struct mail mailboxes[MAILBOXES];

/* Odd during a capture. */
static atomic_uint capture_edges;
static _Atomic uint64_t next_capture_at;

static atomic_bool is_over;
static struct {
    _Atomic uint64_t blocks, streams, graphs, graph_blocks, trims, held_back, false_refusals,
        events;
} counts;

static struct mp_driver driver;

static CUresult create_event(CUevent *event, unsigned flags)
{
    counts.events++;
    return driver.event_create(event, flags);
}

static CUresult destroy_event(CUevent event)
{
    counts.events--;
    return driver.event_destroy(event);
}

static bool once_in(struct worker *worker, uint64_t times)
{
    return random_below(&worker->seed, times) == 0;
}

static CUstream any_of_its_streams(struct worker *worker)
{
    return worker->streams[random_below(&worker->seed, STREAMS)];
}

static size_t bytes_of(const struct holding *holding)
{
    return holding->words * sizeof(uint32_t);
}

static struct holding draw(struct worker *worker, unsigned word_bits, CUstream stream)
{
    return (struct holding){.words = (uint32_t)random_size(&worker->seed, word_bits),
                            .key = (uint32_t)random_below(&worker->seed, UINT32_MAX),
                            .stream = stream};
}

static void check_and_free(struct worker *worker, struct holding *holding)
{
    if (!holding->ptr)
        return;
    holding_check(holding);
    expect_ok(
        millpond_free(holding->ptr, once_in(worker, 16) ? MILLPOND_ANY_STREAM : holding->stream));
    budget_drop_owner(holding->ptr, bytes_of(holding));
    counts.blocks++;
    *holding = (struct holding){0};
}

/* Only during a capture may the pool refuse what fits, since it cannot wait for the context then.
 */
static bool allocate_and_fill(struct holding *holding, CUstream stream)
{
    unsigned edges = atomic_load(&capture_edges);
    millpond_status status = millpond_malloc(&holding->ptr, bytes_of(holding), stream);
    if (status != MILLPOND_ERROR_OUT_OF_MEMORY) {
        expect_ok(status);
        holding_fill(holding);
    } else if (edges % 2 == 1) {
        counts.held_back++;
    } else if (counts.false_refusals++ < READINGS) {
        print_message("%s\n", millpond_last_error());
    }
    return status == MILLPOND_OK;
}

static void receive(struct worker *worker, struct mail *mail)
{
    if (!mail->holding.ptr)
        return;
    mail->holding.stream = any_of_its_streams(worker);
    expect_cuda(mp_cuda.stream_wait_event(mail->holding.stream, mail->ready, 0));
    expect_cuda(mp_cuda.event_destroy(mail->ready));
    check_and_free(worker, &mail->holding);
}

/* Hands a block to another thread, or shares it with one. */
static void post(struct worker *worker, struct holding *holding)
{
    struct mail mail = {*holding, event_after(holding->stream)};
    if (once_in(worker, 2)) {
        expect_ok(millpond_retain(holding->ptr));
        budget_add_owner(holding->ptr, bytes_of(holding));
    } else {
        *holding = (struct holding){0};
    }
    struct mail *mailbox = &mailboxes[random_below(&worker->seed, MAILBOXES)];
    pthread_mutex_lock(&mail_lock);
    struct mail found = *mailbox;
    *mailbox = mail;
    pthread_mutex_unlock(&mail_lock);
    receive(worker, &found);
}

/* The old stream is destroyed with its work still queued. */
static void replace_stream(struct worker *worker)
{
    CUstream *stream = &worker->streams[random_below(&worker->seed, STREAMS)];
    CUstream successor = stream_new();
    stream_follow(successor, *stream);
    for (size_t i = 0; i < HOLDINGS; i++) {
        if (worker->holdings[i].stream == *stream)
            worker->holdings[i].stream = successor;
    }
    stream_delete(*stream);
    *stream = successor;
    counts.streams++;
}

static void replace_block(struct worker *worker)
{
    struct holding *holding = &worker->holdings[random_below(&worker->seed, HOLDINGS)];
    check_and_free(worker, holding);
    *holding = draw(worker, BLOCK_WORD_BITS, any_of_its_streams(worker));
    if (!budget_reserve(bytes_of(holding)))
        return;
    allocate_and_fill(holding, once_in(worker, 16) ? MILLPOND_ANY_STREAM : holding->stream);
    budget_settle(holding->ptr, bytes_of(holding));
    if (holding->ptr && once_in(worker, 4))
        post(worker, holding);
}

static void use_block_in_graph(struct worker *worker, CUstream stream)
{
    struct holding holding = draw(worker, GRAPH_WORD_BITS, stream);
    if (!allocate_and_fill(&holding, stream))
        return;
    holding_check(&holding);
    expect_ok(millpond_free(holding.ptr, stream));
    counts.graph_blocks++;
}

static void capture_and_launch(struct worker *worker)
{
    CUstream stream = any_of_its_streams(worker);
    /* The pool cannot see a capture until that has called it, so nobody else may meanwhile. */
    world_stop();
    capture_edges++;
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    use_block_in_graph(worker, stream);
    world_resume();
    for (int i = 1; i < GRAPH_BLOCKS; i++)
        use_block_in_graph(worker, stream);
    struct graph graph = capture_end(stream);
    capture_edges++;
    stream = any_of_its_streams(worker);
    graph_launch(&graph, stream);
    gate_hold(stream);
    graph_launch(&graph, stream);
    stream_finish(stream);
    graph_delete(&graph);
    counts.graphs++;
}

static void capture_if_due(struct worker *worker)
{
    uint64_t due = atomic_load(&next_capture_at);
    if (mp_os_nanoseconds() < due ||
        !atomic_compare_exchange_strong(&next_capture_at, &due, UINT64_MAX))
        return;
    capture_and_launch(worker);
    atomic_store(&next_capture_at, mp_os_nanoseconds() + CAPTURE_INTERVAL_NANOSECONDS);
}

static void step(struct worker *worker)
{
    /* The host is slower than these kernels, and an idle stream makes every reuse safe. */
    if (once_in(worker, 32))
        gate_hold(any_of_its_streams(worker));
    /* Some streams end young, and some live to leave memory unfenced. */
    if (once_in(worker, 150))
        replace_stream(worker);
    if (once_in(worker, 2000)) {
        expect_ok(millpond_trim(0, random_below(&worker->seed, TIGHT_LIMIT)));
        counts.trims++;
    }
    replace_block(worker);
}

static void work(void *argument)
{
    struct worker *worker = argument;
    while (!atomic_load(&is_over)) {
        capture_if_due(worker);
        world_enter();
        step(worker);
        world_leave();
    }
}

struct reading {
    uint64_t resident_bytes;
    uint64_t heap_bytes;
    uint64_t events;
};

static uint64_t resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    expect(file && fgets(line, sizeof line, file), "cannot read /proc/self/statm");
    fclose(file);
    uint64_t pages = strtoull(line + strcspn(line, " "), NULL, 10);
    return pages * (uint64_t)getpagesize();
}

static struct reading take_reading(void)
{
    struct reading reading = {resident_bytes(), (uint64_t)own_heap_bytes(), counts.events};
    millpond_stats now = stats();
    print_message("%" PRIu64 " blocks; %s requested, %s held; %" PRIu64 " KiB resident, %" PRIu64
                  " KiB of our own heap, %" PRIu64 " events\n",
                  counts.blocks, mp_size_format(now.requested_bytes).text,
                  mp_size_format(now.held_bytes).text, reading.resident_bytes / MP_KIB,
                  reading.heap_bytes / MP_KIB, reading.events);
    expect_at_most(now.peak_held_bytes, TIGHT_LIMIT);
    return reading;
}

/* Each figure wanders with the number of lanes, so the most of one third is set against another's.
 */
static struct reading most_of(const struct reading *readings)
{
    struct reading most = {0};
    for (const struct reading *next = readings; next < readings + READINGS / 3; next++)
        most = (struct reading){mp_max(most.resident_bytes, next->resident_bytes),
                                mp_max(most.heap_bytes, next->heap_bytes),
                                mp_max(most.events, next->events)};
    return most;
}

static void start(struct worker *workers)
{
    uint64_t seed = setting("MILLPOND_TEST_SEED", mp_os_nanoseconds());
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i].seed = seed + i;
        for (size_t j = 0; j < STREAMS; j++)
            workers[i].streams[j] = stream_new();
        thread_start(&workers[i].thread, primary_context, work, &workers[i]);
    }
}

static void stop(struct worker *workers)
{
    atomic_store(&is_over, true);
    for (size_t i = 0; i < WORKERS; i++)
        thread_join(&workers[i].thread);
    for (size_t i = 0; i < WORKERS; i++) {
        for (size_t j = 0; j < HOLDINGS; j++)
            check_and_free(&workers[i], &workers[i].holdings[j]);
    }
    for (size_t i = 0; i < MAILBOXES; i++)
        receive(&workers[0], &mailboxes[i]);
}

TEST_ALONE(soak)
{
    static struct worker workers[WORKERS];
    uint64_t seconds = setting("MILLPOND_TEST_SECONDS", 5);
    fixture_begin(TEST_KIND_YOUNG);
    set_watchdog((unsigned)seconds + 120);
    driver = mp_cuda;
    mp_cuda.event_create = create_event;
    mp_cuda.event_destroy = destroy_event;
    set_limit(TIGHT_LIMIT);
    kernels_load();
    gatekeeper_start(1);

    struct reading readings[READINGS];
    start(workers);
    for (size_t i = 0; i < READINGS; i++) {
        mp_os_sleep(seconds * NANOSECONDS_PER_SECOND / READINGS);
        readings[i] = take_reading();
    }
    stop(workers);

    uint64_t wrong_bytes = take_wrong_bytes();
    print_message("%" PRIu64 " streams replaced, %" PRIu64 " graphs with %" PRIu64
                  " blocks, %" PRIu64 " trims, %" PRIu64 " page moves; %" PRIu64
                  " requests refused during captures and %" PRIu64 " outside; %" PRIu64
                  " wrong bytes\n",
                  counts.streams, counts.graphs, counts.graph_blocks, counts.trims,
                  stats().page_moves, counts.held_back, counts.false_refusals, wrong_bytes);
    expect_equal(wrong_bytes, 0);
    /* Slabs cannot be joined, so only pages promise this. */
    if (pages_can_move())
        expect_equal(counts.false_refusals, 0);
    /* A short run is still warming up, and the emulator remembers the past for its race detector.
     */
    if (seconds < 60 || on_emulator())
        return;
    struct reading warm = most_of(readings + READINGS / 3);
    struct reading last = most_of(readings + READINGS / 3 * 2);
    expect_at_most(last.events, warm.events + warm.events / 4);
    expect_at_most(last.heap_bytes, warm.heap_bytes + warm.heap_bytes / 4);
    expect_at_most(last.resident_bytes, warm.resident_bytes + 16 * MP_MIB);
}
