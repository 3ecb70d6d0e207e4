#include "support/streams.h"

#include "support/accounts.h"

#include <pthread.h>
#include <stdatomic.h>

#define MAX_STREAMS 128
#define FREES_TO_MATURE 100
#define WAIT_UNTIL_AT_LEAST 0U
#define NANOSECONDS_PER_MILLISECOND 1000000U

static pthread_mutex_t streams_lock = PTHREAD_MUTEX_INITIALIZER;
static CUstream streams[MAX_STREAMS];
static enum test_kind age;

/* How often the gate has opened. A held stream waits for the next time. */
static _Atomic uint32_t *openings;
static CUdeviceptr openings_on_device;

static pthread_t gatekeeper;
/* Zero while there is no gatekeeper. */
static atomic_uint gatekeeper_milliseconds;
static atomic_bool has_captured;

static void replace_entry(CUstream old, CUstream replacement)
{
    pthread_mutex_lock(&streams_lock);
    size_t i = 0;
    while (i < MAX_STREAMS && streams[i] != old)
        i++;
    if (i < MAX_STREAMS)
        streams[i] = replacement;
    pthread_mutex_unlock(&streams_lock);
    expect(i < MAX_STREAMS, "too many streams, or an unknown one");
}

static CUstream create(unsigned flags)
{
    CUstream stream = NULL;
    expect_cuda(mp_cuda.stream_create(&stream, flags));
    replace_entry(NULL, stream);
    if (age == TEST_KIND_MATURE)
        stream_mature(stream);
    return stream;
}

CUstream stream_new(void)
{
    return create(CU_STREAM_NON_BLOCKING);
}

CUstream stream_new_blocking(void)
{
    return create(0);
}

void stream_delete(CUstream stream)
{
    replace_entry(stream, NULL);
    expect_cuda(mp_cuda.stream_destroy(stream));
}

void streams_destroy_all(void)
{
    for (size_t i = 0; i < MAX_STREAMS; i++) {
        if (streams[i])
            stream_delete(streams[i]);
    }
}

void streams_set_age(enum test_kind kind)
{
    age = kind;
}

void stream_mature(CUstream stream)
{
    for (int i = 0; i < FREES_TO_MATURE; i++) {
        void *ptr = NULL;
        expect_ok(millpond_malloc(&ptr, 512, stream));
        expect_ok(millpond_free(ptr, stream));
    }
}

void stream_finish(CUstream stream)
{
    expect_cuda(mp_cuda.stream_synchronize(stream));
}

CUevent event_after(CUstream stream)
{
    CUevent event = NULL;
    expect_cuda(mp_cuda.event_create(&event, CU_EVENT_DISABLE_TIMING));
    expect_cuda(mp_cuda.event_record(event, stream));
    return event;
}

void stream_follow(CUstream later, CUstream earlier)
{
    CUevent event = event_after(earlier);
    expect_cuda(mp_cuda.stream_wait_event(later, event, 0));
    expect_cuda(mp_cuda.event_destroy(event));
}

bool stream_is_busy(CUstream stream)
{
    return cuda.stream_query(stream) == CUDA_ERROR_NOT_READY;
}

void gate_create(void)
{
    void *memory = pinned_new(sizeof *openings);
    openings = memory;
    expect_cuda(cuda.host_device_pointer(&openings_on_device, memory, 0));
}

void gate_hold(CUstream stream)
{
    expect_cuda(cuda.stream_wait_value(stream, openings_on_device, atomic_load(openings) + 1,
                                       WAIT_UNTIL_AT_LEAST));
}

void gate_open(void)
{
    atomic_fetch_add(openings, 1);
}

static void *keep_gate(void *unused)
{
    for (unsigned interval; (interval = atomic_load(&gatekeeper_milliseconds)) != 0;) {
        mp_os_sleep((uint64_t)interval * NANOSECONDS_PER_MILLISECOND);
        gate_open();
    }
    return unused;
}

void gatekeeper_start(unsigned milliseconds)
{
    if (atomic_exchange(&gatekeeper_milliseconds, milliseconds) == 0)
        expect(pthread_create(&gatekeeper, NULL, keep_gate, NULL) == 0, "cannot start a thread");
}

void gatekeeper_stop(void)
{
    if (atomic_exchange(&gatekeeper_milliseconds, 0) != 0)
        pthread_join(gatekeeper, NULL);
}

bool can_capture(void)
{
    return mp_cuda.version >= 10010;
}

bool can_launch_graphs(void)
{
    return mp_cuda.version >= 11040;
}

bool graphs_hold_memory_for_ever(void)
{
    return has_captured && !mp_cuda.user_object_create;
}

void capture_begin(CUstream stream, CUstreamCaptureMode mode)
{
    has_captured = true;
    expect_cuda(cuda.begin_capture(stream, mode));
}

struct graph capture_end(CUstream stream)
{
    struct graph graph = {0};
    expect_cuda(cuda.end_capture(stream, &graph.graph));
    if (can_launch_graphs())
        expect_cuda(cuda.graph_instantiate(&graph.executable, graph.graph, 0));
    return graph;
}

void graph_launch(struct graph *graph, CUstream stream)
{
    expect_cuda(cuda.graph_launch(graph->executable, stream));
}

void graph_delete(struct graph *graph)
{
    if (graph->executable)
        expect_cuda(cuda.executable_destroy(graph->executable));
    if (graph->graph)
        expect_cuda(cuda.graph_destroy(graph->graph));
    *graph = (struct graph){0};
}
