/*
 * The threads that help to move bytes between pageable memory and a staging buffer. They make no
 * driver call and wait for nothing but work, so no copy can hold up another through them.
 */
#ifndef MILLPOND_COPY_CREW_H
#define MILLPOND_COPY_CREW_H

#include "copy/transfer.h"
#include "os/size.h"

/*
 * The GPU writes at half speed to what is still in a core's own cache, and a core reads at half
 * speed what has left the shared one. A thread's part of the buffer lies between the two.
 */
#define MP_BUFFER_PER_THREAD (6 * MP_MIB)

/* Part of a transfer, counted in bytes as if its rows were packed, as they are in `buffer`. */
struct mp_chunk {
    const struct mp_transfer *transfer;
    size_t start;
    size_t bytes;
    char *buffer;
};

/*
 * Fills the buffer for an upload, or empties it for a download, on the calling thread and on up to
 * `helpers` others. Those start when first wanted, and sleep soon after their last work.
 */
void mp_crew_copy(const struct mp_chunk *chunk, unsigned helpers);

#endif
