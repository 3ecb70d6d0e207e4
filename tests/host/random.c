/* Seeded copies of every shape and kind, against a plain reference. MILLPOND_TEST_SEED, _ROUNDS. */
#include "support.h"

#define ARENA (6 * MP_MIB)

struct shape {
    size_t row_bytes;
    size_t rows;
    size_t host_offset;
    size_t host_pitch;
    size_t device_offset;
    size_t device_pitch;
};

/* The device's arena should always hold what `mirror` does. */
struct player {
    uint64_t seed;
    size_t arena;
    CUstream stream;
    unsigned char *device;
    unsigned char *mirror;
    unsigned char *expected;
};

static size_t random_pitch(uint64_t *seed, size_t row_bytes)
{
    size_t pitches[] = {row_bytes, mp_round_up(row_bytes, 512), row_bytes + random_size(seed, 9)};
    return pitches[random_below(seed, COUNT(pitches))];
}

static struct shape random_shape(uint64_t *seed, size_t arena)
{
    size_t room = arena - MP_KIB;
    size_t bytes = random_below(seed, 2) ? random_size(seed, 20) : 1 + random_below(seed, room / 2);
    size_t widths[] = {bytes, random_size(seed, 12), random_size(seed, 20)};
    struct shape shape = {.row_bytes = mp_min(bytes, widths[random_below(seed, COUNT(widths))]),
                          .host_offset = random_below(seed, 2) * random_below(seed, MP_KIB),
                          .device_offset = random_below(seed, 2) * random_below(seed, MP_KIB)};
    shape.host_pitch = random_pitch(seed, shape.row_bytes);
    shape.device_pitch = random_pitch(seed, shape.row_bytes);
    shape.rows =
        mp_min(bytes / shape.row_bytes, room / mp_max(shape.host_pitch, shape.device_pitch));
    /* The emulator's race detector pays for each row. */
    if (on_emulator())
        shape.rows = mp_min(shape.rows, SANITIZED ? 100 : 600);
    return shape;
}

static size_t host_extent(const struct shape *shape)
{
    return shape->host_offset + shape->rows * shape->host_pitch;
}

static void upload(struct player *player, const struct shape *shape, const unsigned char *host)
{
    const unsigned char *source = host + shape->host_offset;
    unsigned char *target = player->device + shape->device_offset;
    if (shape->rows == 1)
        expect_ok(millpond_upload(target, source, shape->row_bytes, player->stream));
    else
        expect_ok(millpond_upload_2d(target, shape->device_pitch, source, shape->host_pitch,
                                     shape->row_bytes, shape->rows, player->stream));
    for (size_t row = 0; row < shape->rows; row++)
        memcpy(player->mirror + shape->device_offset + row * shape->device_pitch,
               source + row * shape->host_pitch, shape->row_bytes);
}

static void download(struct player *player, const struct shape *shape, unsigned char *host)
{
    unsigned char *target = host + shape->host_offset;
    const unsigned char *source = player->device + shape->device_offset;
    memcpy(player->expected, host, host_extent(shape));
    if (shape->rows == 1)
        expect_ok(millpond_download(target, source, shape->row_bytes, player->stream));
    else
        expect_ok(millpond_download_2d(target, shape->host_pitch, source, shape->device_pitch,
                                       shape->row_bytes, shape->rows, player->stream));
    for (size_t row = 0; row < shape->rows; row++)
        memcpy(player->expected + shape->host_offset + row * shape->host_pitch,
               player->mirror + shape->device_offset + row * shape->device_pitch, shape->row_bytes);
}

static void play_round(struct player *player)
{
    struct shape shape = random_shape(&player->seed, player->arena);
    size_t extent = host_extent(&shape);
    uint64_t use = random_below(&player->seed, 9);
    bool is_pooled = use <= MILLPOND_HOST_ZERO_COPY;
    unsigned char *host =
        is_pooled ? host_new(extent, (millpond_host_use)use) : pageable_new(extent);
    fill_randomly(host, extent, &player->seed);
    if (random_below(&player->seed, 4) == 0)
        gate_hold(player->stream);

    if (random_below(&player->seed, 2)) {
        upload(player, &shape, host);
    } else {
        download(player, &shape, host);
        if (is_pooled)
            stream_finish(player->stream);
        expect(memcmp(host, player->expected, extent) == 0,
               "%zu rows of %zu bytes, pitches %zu and %zu, came down wrong", shape.rows,
               shape.row_bytes, shape.host_pitch, shape.device_pitch);
    }
    if (is_pooled)
        host_free(host, player->stream);
    else
        free(memset(host, 0xDD, extent));
}

static void play(void *argument)
{
    struct player *player = argument;
    struct block device = block_new(player->arena, player->stream);
    player->device = device.ptr;
    player->mirror = pageable_new(player->arena);
    player->expected = pageable_new(player->arena);
    fill_randomly(player->mirror, player->arena, &player->seed);
    device_write(player->device, player->mirror, player->arena, player->stream);
    uint64_t rounds = setting("MILLPOND_TEST_ROUNDS", SANITIZED ? 12 : on_emulator() ? 60 : 400);
    for (uint64_t round = 1; round <= rounds; round++) {
        play_round(player);
        if (round % 4 != 0)
            continue;
        device_read(player->expected, player->device, player->arena, player->stream);
        expect(memcmp(player->expected, player->mirror, player->arena) == 0,
               "the device differs from the reference by round %llu", (unsigned long long)round);
    }
    block_free(device, player->stream);
    free(player->mirror);
    free(player->expected);
}

TEST(random_copies_on_several_threads_match_a_reference)
{
    set_watchdog(300);
    uint64_t seed = 100 * setting("MILLPOND_TEST_SEED", 1);
    struct player players[] = {{seed, ARENA, .stream = stream_new()},
                               {seed + 1, ARENA, .stream = stream_new_blocking()},
                               {seed + 2, ARENA, .stream = CU_STREAM_PER_THREAD},
                               {seed + 3, ARENA, .stream = NULL}};
    gatekeeper_start(1);
    threads_run(play, players);
}

/* The limit leaves a buffer that is smaller than the copies, so that they go round in it. */
TEST(random_copies_through_a_small_buffer_match_a_reference)
{
    set_watchdog(300);
    CUstream stream = stream_new();
    unsigned char *host = pageable_new(24 * MP_MIB);
    struct player player = {setting("MILLPOND_TEST_SEED", 1), 24 * MP_MIB, stream,
                            .mirror = calloc(24, MP_MIB), .expected = pageable_new(24 * MP_MIB)};
    struct block device = block_new(player.arena, stream);
    player.device = device.ptr;
    expect_cuda(mp_cuda.memset_8(address_of(device.ptr), 0, player.arena, stream));
    set_host_options((millpond_options){.limit_bytes = 16 * MP_MIB});
    gatekeeper_start(1);
    static const struct shape shapes[] = {{19 * MP_MIB + 3, 1, 5, 19 * MP_MIB + 3, 9, 0},
                                          {100003, 150, 1, 100100, 2, 100352},
                                          {3 * MP_MIB + 1, 5, 0, 4 * MP_MIB, 7, 3 * MP_MIB + 1}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        fill_randomly(host, player.arena, &player.seed);
        gate_hold(stream);
        upload(&player, &shapes[i], host);
        memset(host, 0, player.arena);
        device_read(player.expected, device.ptr, player.arena, stream);
        expect(memcmp(player.expected, player.mirror, player.arena) == 0, "upload %zu is wrong", i);
        download(&player, &shapes[i], host);
        expect(memcmp(host, player.expected, host_extent(&shapes[i])) == 0, "download %zu is wrong",
               i);
    }
    expect_equal(host_stats().peak_held_bytes, 4 * MP_MIB);
    block_free(device, stream);
    free(host);
    free(player.mirror);
    free(player.expected);
}
