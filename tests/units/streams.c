/* How streams are told apart where the driver has no ids for them. */
#include "order/stream.h"
#include "support/suite.h"

static void read_name(void *name)
{
    struct mp_stream stream;
    expect_cuda(mp_stream_enter(&stream, CU_STREAM_PER_THREAD, NULL));
    *(uint64_t *)name = stream.key.name;
    mp_stream_leave(&stream);
}

/* Streams of one name wait for each other's frees. */
TEST_ALONE(the_default_streams_of_two_threads_have_different_names)
{
    use_profile("cuda11");
    fixture_begin(TEST_KIND_YOUNG);
    uint64_t ours = 0;
    uint64_t theirs = 0;
    uint64_t ours_again = 0;
    read_name(&ours);
    thread_run(primary_context, read_name, &theirs);
    read_name(&ours_again);
    expect(ours != theirs, "both threads' streams have one name");
    expect_equal(ours_again, ours);
}
