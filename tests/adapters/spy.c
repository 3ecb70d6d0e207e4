/* Notes the streams that the adapters pass to the library. The linker's --wrap leads calls here. */
#include "support.h"

__typeof__(millpond_malloc) __real_millpond_malloc;
__typeof__(millpond_malloc_pitch) __real_millpond_malloc_pitch;
__typeof__(millpond_free) __real_millpond_free;

static _Thread_local millpond_stream allocation_stream;
static _Thread_local millpond_stream free_stream;

millpond_status __wrap_millpond_malloc(void **ptr, size_t bytes, millpond_stream stream)
{
    allocation_stream = stream;
    return __real_millpond_malloc(ptr, bytes, stream);
}

millpond_status __wrap_millpond_malloc_pitch(void **ptr, size_t *pitch, size_t row_bytes,
                                             size_t rows, millpond_stream stream)
{
    allocation_stream = stream;
    return __real_millpond_malloc_pitch(ptr, pitch, row_bytes, rows, stream);
}

millpond_status __wrap_millpond_free(void *ptr, millpond_stream stream)
{
    free_stream = stream;
    return __real_millpond_free(ptr, stream);
}

millpond_stream allocated_on(void)
{
    return allocation_stream;
}

millpond_stream freed_on(void)
{
    return free_stream;
}
