/* Allocates a block, reads the pool's accounts and frees it. Any cudaStream_t can replace NULL. */
#include <millpond.h>
#include <stdio.h>

int main(void)
{
    void *image = NULL;
    if (millpond_malloc(&image, 1920 * 1080 * 3, NULL) != MILLPOND_OK) {
        fprintf(stderr, "%s\n", millpond_last_error());
        return 1;
    }
    /* Queue kernels and copies that use `image` on the stream here. */

    millpond_stats stats = {.size = sizeof stats};
    if (millpond_get_stats(0, &stats) == MILLPOND_OK)
        printf("%zu bytes requested, %zu held\n", (size_t)stats.requested_bytes,
               (size_t)stats.held_bytes);
    /* No need to wait first: the block is reused only after the work queued before its free. */
    return millpond_free(image, NULL) != MILLPOND_OK;
}
