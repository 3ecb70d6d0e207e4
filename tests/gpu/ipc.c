/* A process that never calls Millpond reads shareable blocks through legacy IPC. */
#include "support/suite.h"

#include <unistd.h>

#define BLOCKS 4
#define BLOCK_BYTES (100 * MP_KIB)
#define LAZY_PEER_ACCESS 1U

struct ipc_handle {
    char reserved[64];
};

struct message {
    struct ipc_handle handle;
    size_t offset;
    unsigned char pattern;
};

static void read_block(const struct message *message)
{
    CUresult (*open_handle)(CUdeviceptr *, struct ipc_handle, unsigned) =
        (__typeof__(open_handle))driver_find("cuIpcOpenMemHandle");
    CUresult (*close_handle)(CUdeviceptr) =
        (__typeof__(close_handle))driver_find("cuIpcCloseMemHandle");
    CUdeviceptr base = 0;
    static unsigned char bytes[BLOCK_BYTES];
    expect_cuda(open_handle(&base, message->handle, LAZY_PEER_ACCESS));
    expect_cuda(mp_cuda.copy_to_host(bytes, base + message->offset, sizeof bytes, NULL));
    stream_finish(NULL);
    for (size_t i = 0; i < sizeof bytes; i++)
        expect(bytes[i] == message->pattern, "byte %zu at offset %zu is %d, not %d", i,
               message->offset, bytes[i], message->pattern);
    expect_cuda(close_handle(base));
}

static void import_blocks(const void *argument)
{
    const int *ends = argument;
    close(ends[1]);
    driver_start();
    for (int i = 0; i < BLOCKS; i++) {
        struct message message;
        expect_equal(read(ends[0], &message, sizeof message), sizeof message);
        read_block(&message);
    }
}

static struct message describe(struct block block)
{
    CUresult (*get_handle)(struct ipc_handle *, CUdeviceptr) =
        (__typeof__(get_handle))driver_find("cuIpcGetMemHandle");
    struct message message = {.pattern = block.pattern};
    void *base = NULL;
    expect_ok(millpond_locate(block.ptr, &base, &message.offset));
    expect_cuda(get_handle(&message.handle, address_of(base)));
    return message;
}

/* Alone, since only a child forked before CUDA starts can use it. */
TEST_ALONE(a_second_process_reads_carved_blocks_by_handle_and_offset)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t importer = child_start(import_blocks, ends);
    fixture_begin(TEST_KIND_YOUNG);
    millpond_options options = {.size = sizeof options, .shareable = MILLPOND_ON};
    expect_ok(millpond_set_options(0, &options));

    struct block blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        blocks[i] = block_new(BLOCK_BYTES, NULL);
        block_fill(&blocks[i], NULL);
    }
    stream_finish(NULL);
    size_t largest_offset = 0;
    for (int i = 0; i < BLOCKS; i++) {
        struct message message = describe(blocks[i]);
        largest_offset = mp_max(largest_offset, message.offset);
        expect_equal(write(ends[1], &message, sizeof message), sizeof message);
    }
    child_expect_success(importer);
    expect(largest_offset > 0, "no block was carved from a larger allocation");
    for (int i = 0; i < BLOCKS; i++)
        block_free(blocks[i], NULL);
}
