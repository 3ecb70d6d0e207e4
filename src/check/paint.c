#include "check/paint.h"

#include "os/size.h"

#include <stdlib.h>
#include <string.h>

/*
 * A NaN as a float and as a double, so that reading it spoils a result. None of its bytes is 0 or
 * 0xFF, which programs write most. Hosts and devices are little-endian.
 */
#define PATTERN 0x7FFBA5C3U
#define WORD sizeof(uint32_t)

#define CHUNK_BYTES (4 * MP_MIB)

static unsigned char pattern_at(uint64_t address)
{
    return (unsigned char)(PATTERN >> 8 * (address % WORD));
}

static void paint_host(uint64_t start, uint64_t end)
{
    const uint32_t word = PATTERN;
    for (; start + WORD <= end; start += WORD)
        memcpy((void *)(uintptr_t)start, &word, WORD);
    memcpy((void *)(uintptr_t)start, &word, end - start);
}

CUresult mp_paint(struct mp_surface surface)
{
    if (surface.is_host) {
        paint_host(surface.start, surface.end);
        return CUDA_SUCCESS;
    }
    uint64_t words = (surface.end - surface.start) / WORD;
    CUresult result =
        words ? mp_cuda.memset_32(surface.start, PATTERN, words, surface.stream) : CUDA_SUCCESS;
    for (uint64_t at = surface.start + words * WORD; at < surface.end && !result; at++)
        result = mp_cuda.memset_8(at, pattern_at(at), 1, surface.stream);
    return result;
}

/* `copy` holds what is at `address`. If it repeats after each word, the first says all. */
static void compare(const unsigned char *copy, uint64_t address, uint64_t bytes,
                    struct mp_damage *damage)
{
    bool repeats = bytes > WORD && memcmp(copy, copy + WORD, bytes - WORD) == 0;
    for (uint64_t i = 0; i < bytes && !(repeats && i == WORD); i++) {
        if (copy[i] != pattern_at(address + i)) {
            damage->first = damage->bytes++ ? damage->first : address + i;
            damage->last = address + i;
            repeats = false;
        }
    }
}

struct mp_damage mp_find_damage(struct mp_surface surface)
{
    struct mp_damage damage = {0};
    uint64_t bytes = surface.end - surface.start;
    if (surface.is_host || bytes == 0) {
        compare((const unsigned char *)(uintptr_t)surface.start, surface.start, bytes, &damage);
        return damage;
    }
    unsigned char *copy = malloc(mp_min(bytes, CHUNK_BYTES));
    for (uint64_t at = surface.start; copy && at < surface.end; at += CHUNK_BYTES) {
        uint64_t part = mp_min(surface.end - at, CHUNK_BYTES);
        if (mp_cuda.copy_to_host(copy, at, part, surface.stream) != CUDA_SUCCESS)
            break;
        /* Where page tables are shared, the copy may outlast its call. */
        if (mp_cuda.stream_synchronize(surface.stream) != CUDA_SUCCESS)
            break;
        compare(copy, at, part, &damage);
    }
    free(copy);
    return damage;
}
