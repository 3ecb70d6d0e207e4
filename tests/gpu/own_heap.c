#include "own_heap.h"

#include <malloc.h>
#include <stdatomic.h>

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *memory, size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
void __real_free(void *memory);

static _Atomic int64_t heap_bytes;

int64_t own_heap_bytes(void)
{
    return heap_bytes;
}

static void *counted(void *memory)
{
    heap_bytes += (int64_t)malloc_usable_size(memory);
    return memory;
}

void *__wrap_malloc(size_t bytes)
{
    return counted(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return counted(__real_calloc(count, bytes));
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    heap_bytes -= (int64_t)malloc_usable_size(memory);
    return counted(__real_realloc(memory, bytes));
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    int error = __real_posix_memalign(memory, alignment, bytes);
    counted(error ? NULL : *memory);
    return error;
}

void __wrap_free(void *memory)
{
    heap_bytes -= (int64_t)malloc_usable_size(memory);
    __real_free(memory);
}
