/* A fence covers what was freed before it was recorded, and nothing later. */
#include "pool/fence.h"
#include "support/suite.h"

static void mark_on(struct mp_timeline *timeline, const struct mp_stream *stream)
{
    struct mp_event *event = NULL;
    expect_cuda(mp_event_take(stream->key.context, &event));
    expect_cuda(mp_cuda.event_record(event->handle, stream->handle));
    mp_timeline_mark(timeline, timeline->open++, event);
}

TEST(a_full_timeline_keeps_the_event_of_its_newest_fence)
{
    struct mp_timeline timeline = {.open = 1};
    struct mp_stream stream;
    expect_cuda(mp_stream_enter(&stream, stream_new(), NULL));
    gate_hold(stream.handle);
    for (unsigned i = 0; i < MP_TIMELINE_MARKS; i++)
        mark_on(&timeline, &stream);
    CUevent earlier = mp_timeline_last_mark(&timeline)->event->handle;
    mark_on(&timeline, &stream);

    const struct mp_mark *newest = mp_timeline_mark_for(&timeline, MP_TIMELINE_MARKS + 1);
    expect(newest && newest->event->handle != earlier, "an event stands for a later fence");
    mp_timeline_pass(&timeline, MP_TIMELINE_MARKS + 1);
    mp_stream_leave(&stream);
}

TEST(a_stream_that_follows_one_fence_takes_only_what_that_covers)
{
    CUstream leader = stream_new();
    CUstream follower = stream_new();
    struct block first = block_new(MP_MIB, follower);
    struct block second = block_new(4 * MP_MIB, follower);
    gate_hold(leader);
    block_free(first, leader);
    block_free(second, leader);

    struct mp_call call;
    expect_cuda(mp_call_begin(&call, follower));
    bool has_followed = mp_call_follow(&call);
    uint64_t taken_bytes = call.lane->pending_bytes;
    mp_call_end(&call);
    expect(has_followed, "there was no fence to follow");
    expect_equal(taken_bytes, MP_MIB);
}
