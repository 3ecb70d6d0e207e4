#include "cli/replay_pattern.h"

#include "os/error.h"
#include "os/size.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define WORD_BYTES 4U
#define BUFFER_BYTES (32 * MP_MIB)
#define MAX_PROBES 65536

/* A trace can allocate a terabyte in all, so larger blocks are sampled. */
#define WHOLE_BYTES (32 * MP_KIB)
/* Of two blocks that partly overlap, each has an end inside the other. */
#define END_BYTES (4 * MP_KIB)
/* One probe in each stretch of the smallest page's size finds a page that is mapped twice. */
#define PROBE_STRIDE (2 * MP_MIB)
#define PROBE_BYTES 512U

struct mp_probe {
    const struct mp_step *step;
    uint64_t offset;
    size_t bytes;
};

/* An odd multiplier gives every block a word of its own, and none gets the zeros of new memory. */
static uint32_t pattern_of(const struct mp_step *step)
{
    return (step->block + 1) * 0x9E3779B1U;
}

/* Devices are little-endian. */
static unsigned char pattern_byte(const struct mp_step *step, uint64_t offset)
{
    return (unsigned char)(pattern_of(step) >> 8 * (offset % WORD_BYTES));
}

bool mp_patterns_open(struct mp_patterns *patterns, struct mp_pass *pass)
{
    *patterns = (struct mp_patterns){.pass = pass};
    patterns->probes = calloc(MAX_PROBES, sizeof *patterns->probes);
    void *buffer = NULL;
    if (!patterns->probes || mp_cuda.host_alloc(&buffer, BUFFER_BYTES, 0) != CUDA_SUCCESS) {
        mp_fail(MILLPOND_ERROR_HOST_MEMORY, "cannot get a pinned buffer to verify with");
        return mp_outcome_check(pass->outcome, MILLPOND_ERROR_HOST_MEMORY, 0);
    }
    patterns->buffer = buffer;
    return true;
}

void mp_patterns_close(struct mp_patterns *patterns)
{
    if (patterns->buffer) {
        mp_pass_synchronize(patterns->pass);
        mp_cuda.host_free(patterns->buffer);
    }
    free(patterns->probes);
}

bool mp_patterns_fill(struct mp_patterns *patterns, const struct mp_step *step)
{
    const struct mp_pass *pass = patterns->pass;
    CUdeviceptr address = (uintptr_t)pass->blocks[step->block];
    CUstream stream = pass->streams[step->stream];
    size_t words = step->bytes / WORD_BYTES;
    CUresult result = CUDA_SUCCESS;
    if (words > 0)
        result = mp_cuda.memset_32(address, pattern_of(step), words, stream);
    for (uint64_t at = words * WORD_BYTES; at < step->bytes && result == CUDA_SUCCESS; at++)
        result = mp_cuda.memset_8(address + at, pattern_byte(step, at), 1, stream);
    return mp_outcome_check(pass->outcome, mp_status_of(result, "fill the block"), step->line);
}

static bool compare_probe(const struct mp_probe *probe, const unsigned char *bytes,
                          struct mp_outcome *outcome)
{
    /* Bytes that repeat their first word need only that word checked, and memcmp is quick. */
    size_t count = mp_min(probe->bytes, WORD_BYTES);
    if (memcmp(bytes, bytes + count, probe->bytes - count) != 0)
        count = probe->bytes;
    for (size_t i = 0; i < count; i++) {
        unsigned char written = pattern_byte(probe->step, probe->offset + i);
        if (bytes[i] == written)
            continue;
        outcome->ending = MP_FAILED;
        return mp_problem_set(&outcome->problem, probe->step->line,
                              "verification failed: byte %" PRIu64 " of this block of %" PRIu64
                              " was written as 0x%02x and read as 0x%02x",
                              probe->offset + i, probe->step->bytes, written, bytes[i]);
    }
    return true;
}

bool mp_patterns_compare(struct mp_patterns *patterns)
{
    if (!mp_pass_synchronize(patterns->pass))
        return false;
    const unsigned char *bytes = patterns->buffer;
    for (size_t i = 0; i < patterns->probe_count; i++) {
        if (!compare_probe(&patterns->probes[i], bytes, patterns->pass->outcome))
            return false;
        bytes += patterns->probes[i].bytes;
    }
    patterns->probe_count = 0;
    patterns->buffer_used = 0;
    return true;
}

static bool read_probe(struct mp_patterns *patterns, const struct mp_step *step, uint64_t offset,
                       size_t bytes)
{
    bool is_full =
        patterns->probe_count == MAX_PROBES || patterns->buffer_used + bytes > BUFFER_BYTES;
    if (is_full && !mp_patterns_compare(patterns))
        return false;

    const struct mp_pass *pass = patterns->pass;
    CUresult result = mp_cuda.copy_to_host(patterns->buffer + patterns->buffer_used,
                                           (uintptr_t)pass->blocks[step->block] + offset, bytes,
                                           pass->streams[step->stream]);
    patterns->probes[patterns->probe_count++] = (struct mp_probe){step, offset, bytes};
    patterns->buffer_used += bytes;
    return mp_outcome_check(pass->outcome, mp_status_of(result, "read the block"), step->line);
}

bool mp_patterns_read(struct mp_patterns *patterns, const struct mp_step *step)
{
    if (step->bytes <= WHOLE_BYTES)
        return read_probe(patterns, step, 0, step->bytes);
    uint64_t last_end = step->bytes - END_BYTES;
    if (!read_probe(patterns, step, 0, END_BYTES) ||
        !read_probe(patterns, step, last_end, END_BYTES))
        return false;

    /* The probes start at another place in each block, so that no offset is always missed. */
    uint64_t first = pattern_of(step) % mp_min(last_end - END_BYTES, PROBE_STRIDE);
    for (uint64_t at = END_BYTES + mp_round_down(first, PROBE_BYTES); at < last_end;
         at += PROBE_STRIDE) {
        if (!read_probe(patterns, step, at, PROBE_BYTES))
            return false;
    }
    return true;
}
