/*
 * Fills blocks with a pattern of their own and reads it back, all in stream order. The copies land
 * in one pinned buffer and are compared only when it is full, because each wait for the device
 * orders the streams and could hide a race.
 */
#ifndef MILLPOND_CLI_REPLAY_PATTERN_H
#define MILLPOND_CLI_REPLAY_PATTERN_H

#include "cli/replay_pass.h"

struct mp_patterns {
    struct mp_pass *pass;
    unsigned char *buffer;
    size_t buffer_used;
    /* What the buffer holds, in order. */
    struct mp_probe *probes;
    size_t probe_count;
};

/* Call mp_patterns_close whether or not this succeeds. */
bool mp_patterns_open(struct mp_patterns *patterns, struct mp_pass *pass);
void mp_patterns_close(struct mp_patterns *patterns);

/* Both queue work on the step's stream, for the step's block, which must be live. */
bool mp_patterns_fill(struct mp_patterns *patterns, const struct mp_step *step);
bool mp_patterns_read(struct mp_patterns *patterns, const struct mp_step *step);

/* Waits for all that was read, and fails at the first wrong byte. */
bool mp_patterns_compare(struct mp_patterns *patterns);

#endif
