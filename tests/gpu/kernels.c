/* Real kernels write and read every word of blocks that churn between threads and streams. */
#include "support/suite.h"

#include <inttypes.h>

#define WORKERS 8
#define HOLDINGS 24
#define MAILBOXES 16
#define THREADS_PER_GROUP 256U
#define MAX_GROUPS 64U
#define NANOSECONDS_PER_SECOND 1000000000U
/* The threads hold about 800 MiB on average, so the pool is always short. */
#define TIGHT_LIMIT MP_GIB

typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;

/*
 * Word i of a block holds key + i. Both kernels take (words, count, key, wrong_bytes), and `check`
 * adds the bytes that differ to *wrong_bytes. PTX needs no toolkit: the driver compiles it.
 */
#define KERNEL(name, body)                                                                         \
    ".visible .entry " name "(.param .u64 p_words, .param .u32 p_count, .param .u32 p_key,\n"      \
    "                         .param .u64 p_wrong) {\n"                                            \
    "  .reg .pred done, same;\n"                                                                   \
    "  .reg .b32 i, count, key, step, group, size, lane, word, found, part;\n"                     \
    "  .reg .b64 words, wrong, place, before;\n"                                                   \
    "  ld.param.u64 words, [p_words];\n"                                                           \
    "  ld.param.u32 count, [p_count];\n"                                                           \
    "  ld.param.u32 key, [p_key];\n"                                                               \
    "  ld.param.u64 wrong, [p_wrong];\n"                                                           \
    "  mov.u32 group, %ctaid.x;\n"                                                                 \
    "  mov.u32 size, %ntid.x;\n"                                                                   \
    "  mov.u32 lane, %tid.x;\n"                                                                    \
    "  mov.u32 step, %nctaid.x;\n"                                                                 \
    "  mul.lo.u32 step, step, size;\n"                                                             \
    "  mad.lo.u32 i, group, size, lane;\n"                                                         \
    "next:\n"                                                                                      \
    "  setp.ge.u32 done, i, count;\n"                                                              \
    "  @done ret;\n"                                                                               \
    "  mad.wide.u32 place, i, 4, words;\n"                                                         \
    "  add.u32 word, key, i;\n" body "  add.u32 i, i, step;\n"                                     \
    "  bra next;\n"                                                                                \
    "}\n"

/* clang-format off */
static const char kernels[] =
    ".version 6.0\n.target sm_52\n.address_size 64\n"
    KERNEL("fill",
           "  st.u32 [place], word;\n")
    KERNEL("check",
           "  ld.u32 found, [place];\n"
           "  xor.b32 found, found, word;\n"
           "byte:\n"
           "  and.b32 part, found, 255;\n"
           "  setp.eq.u32 same, part, 0;\n"
           "  @!same atom.add.u64 before, [wrong], 1;\n"
           "  shr.u32 found, found, 8;\n"
           "  setp.eq.u32 same, found, 0;\n"
           "  @!same bra byte;\n");
/* clang-format on */

static CUresult (*launch_kernel)(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, unsigned, CUstream, void **, void **);
static CUfunction fill;
static CUfunction check;
static CUdeviceptr wrong_bytes;

/* One owner's claim. In a mailbox, `ready` is recorded behind the filling of the block. */
struct holding {
    void *ptr;
    uint32_t words;
    uint32_t key;
    CUstream stream;
    CUevent ready;
};

struct worker {
    uint64_t seed;
    uint64_t deadline;
    uint64_t checked;
    uint64_t refused;
    CUstream streams[2];
    struct holding holdings[HOLDINGS];
};

static pthread_mutex_t mail_lock = PTHREAD_MUTEX_INITIALIZER;
static struct holding mailboxes[MAILBOXES];

static void load_kernels(void)
{
    CUresult (*load)(CUmodule *, const void *) = (__typeof__(load))driver_find("cuModuleLoadData");
    CUresult (*find)(CUfunction *, CUmodule, const char *) =
        (__typeof__(find))driver_find("cuModuleGetFunction");
    launch_kernel = (__typeof__(launch_kernel))driver_find("cuLaunchKernel");
    CUmodule module = NULL;
    expect_cuda(load(&module, kernels));
    expect_cuda(find(&fill, module, "fill"));
    expect_cuda(find(&check, module, "check"));
    expect_cuda(mp_cuda.mem_alloc(&wrong_bytes, sizeof(uint64_t)));
    expect_cuda(mp_cuda.memset_8(wrong_bytes, 0, sizeof(uint64_t), NULL));
    stream_finish(NULL);
}

static void launch(CUfunction kernel, struct holding *holding)
{
    void *arguments[] = {&holding->ptr, &holding->words, &holding->key, &wrong_bytes};
    unsigned groups = (unsigned)mp_min(holding->words / THREADS_PER_GROUP + 1, MAX_GROUPS);
    expect_cuda(launch_kernel(kernel, groups, 1, 1, THREADS_PER_GROUP, 1, 1, 0, holding->stream,
                              arguments, NULL));
}

static uint64_t take_wrong_bytes(void)
{
    uint64_t count = 0;
    expect_cuda(mp_cuda.context_synchronize());
    expect_cuda(mp_cuda.copy_to_host(&count, wrong_bytes, sizeof count, NULL));
    expect_cuda(mp_cuda.memset_8(wrong_bytes, 0, sizeof count, NULL));
    stream_finish(NULL);
    return count;
}

static uint64_t choose(struct worker *worker, uint64_t bound)
{
    return random_below(&worker->seed, bound);
}

static void check_and_free(struct worker *worker, struct holding *holding)
{
    if (!holding->ptr)
        return;
    launch(check, holding);
    worker->checked++;
    expect_ok(millpond_free(holding->ptr, holding->stream));
    *holding = (struct holding){0};
}

static void allocate_and_fill(struct worker *worker, struct holding *holding)
{
    holding->words = (uint32_t)random_size(&worker->seed, 24);
    holding->key = (uint32_t)choose(worker, UINT32_MAX);
    holding->stream = worker->streams[choose(worker, COUNT(worker->streams))];
    millpond_status status =
        millpond_malloc(&holding->ptr, holding->words * sizeof(uint32_t), holding->stream);
    if (status == MILLPOND_ERROR_OUT_OF_MEMORY) {
        worker->refused++;
        return;
    }
    expect_ok(status);
    launch(fill, holding);
}

static void receive(struct worker *worker, struct holding *mail)
{
    if (!mail->ptr)
        return;
    mail->stream = worker->streams[choose(worker, COUNT(worker->streams))];
    expect_cuda(mp_cuda.stream_wait_event(mail->stream, mail->ready, 0));
    expect_cuda(mp_cuda.event_destroy(mail->ready));
    check_and_free(worker, mail);
}

/* Hands a block to another thread, or shares it with one. */
static void post(struct worker *worker, struct holding *holding)
{
    struct holding mail = *holding;
    mail.ready = event_after(holding->stream);
    if (choose(worker, 2))
        expect_ok(millpond_retain(holding->ptr));
    else
        *holding = (struct holding){0};

    struct holding *mailbox = &mailboxes[choose(worker, MAILBOXES)];
    pthread_mutex_lock(&mail_lock);
    struct holding found = *mailbox;
    *mailbox = mail;
    pthread_mutex_unlock(&mail_lock);
    receive(worker, &found);
}

static void churn(void *argument)
{
    struct worker *worker = argument;
    while (mp_os_nanoseconds() < worker->deadline) {
        struct holding *holding = &worker->holdings[choose(worker, HOLDINGS)];
        /* The host is slower than these kernels, and an idle stream makes every reuse safe. */
        if (choose(worker, 32) == 0)
            gate_hold(worker->streams[choose(worker, COUNT(worker->streams))]);
        check_and_free(worker, holding);
        allocate_and_fill(worker, holding);
        if (holding->ptr && choose(worker, 4) == 0)
            post(worker, holding);
    }
    for (size_t i = 0; i < HOLDINGS; i++)
        check_and_free(worker, &worker->holdings[i]);
}

static void churn_for(uint64_t nanoseconds, const char *label)
{
    static struct worker workers[WORKERS];
    uint64_t now = mp_os_nanoseconds();
    for (size_t i = 0; i < WORKERS; i++)
        workers[i] = (struct worker){.seed = now + i,
                                     .deadline = now + nanoseconds,
                                     .streams = {stream_new(), stream_new()}};
    millpond_stats before = stats();
    threads_run(churn, workers);
    for (size_t i = 0; i < MAILBOXES; i++)
        receive(&workers[0], &mailboxes[i]);

    uint64_t checked = 0;
    uint64_t refused = 0;
    for (size_t i = 0; i < WORKERS; i++) {
        checked += workers[i].checked;
        refused += workers[i].refused;
    }
    uint64_t wrong = take_wrong_bytes();
    print_message("%s: %" PRIu64 " blocks checked, %" PRIu64 " wrong bytes; %" PRIu64
                  " requests refused, %" PRIu64 " fences, %" PRIu64 " page moves, peak %s\n",
                  label, checked, wrong, refused, stats().fences - before.fences,
                  stats().page_moves - before.page_moves,
                  mp_size_format(stats().peak_held_bytes).text);
    expect_equal(wrong, 0);
    expect_at_most(WORKERS, checked);
    streams_destroy_all();
}

TEST(the_check_kernel_counts_wrong_bytes)
{
    load_kernels();
    struct holding holding = {.ptr = block_new(400000, NULL).ptr, .words = 100000, .key = 0};
    launch(fill, &holding);
    expect_cuda(mp_cuda.memset_8(address_of(holding.ptr) + 399995, 0xEE, 3, NULL));
    launch(check, &holding);
    expect_equal(take_wrong_bytes(), 3);
    expect_ok(millpond_free(holding.ptr, NULL));
}

TEST(kernels_on_eight_threads_find_no_wrong_byte)
{
    uint64_t seconds = setting("MILLPOND_TEST_SECONDS", 5);
    set_watchdog((unsigned)seconds + 40);
    load_kernels();
    gatekeeper_start(1);
    churn_for(seconds * NANOSECONDS_PER_SECOND / 2, "no limit");

    expect_trim_to_return_everything();
    set_limit(TIGHT_LIMIT);
    uint64_t moves = stats().page_moves;
    churn_for(seconds * NANOSECONDS_PER_SECOND / 2, "tight limit");
    expect_at_most(stats().peak_held_bytes, TIGHT_LIMIT);
    if (pages_can_move())
        expect_at_most(moves + 1, stats().page_moves);
}
