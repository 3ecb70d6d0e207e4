#include "allocations.h"

#include "support/runner.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define MOST_NOTES 4096

/* The search for pointers reads padding, and variables that other threads may be writing. */
#define UNSANITIZED __attribute__((no_sanitize_address, no_sanitize_thread))

#define WRAPPED(type, name, parameters)                                                            \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

struct note {
    uintptr_t start;
    size_t bytes;
    bool is_reached;
};

/* The linker's bounds of the static variables. */
extern char __data_start[];
extern char _end[];

static bool (*is_refused)(void);
static _Atomic uint64_t mapped_bytes;

/* Guards the notes. They are on the heap, where the search does not find them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct note *notes;
static size_t note_count;

static bool must_fail(void)
{
    if (!is_refused || !is_refused())
        return false;
    errno = ENOMEM;
    return true;
}

static void *note(void *memory, size_t bytes)
{
    if (!notes || !memory)
        return memory;
    pthread_mutex_lock(&lock);
    expect(note_count < MOST_NOTES, "too many host allocations");
    notes[note_count++] = (struct note){(uintptr_t)memory, bytes, false};
    pthread_mutex_unlock(&lock);
    return memory;
}

static void forget(uintptr_t start)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < note_count; i++) {
        if (notes[i].start == start)
            notes[i] = notes[--note_count];
    }
    pthread_mutex_unlock(&lock);
}

WRAPPED(void *, malloc, (size_t bytes))
{
    return must_fail() ? NULL : note(__real_malloc(bytes), bytes);
}

WRAPPED(void *, calloc, (size_t count, size_t bytes))
{
    return must_fail() ? NULL : note(__real_calloc(count, bytes), count * bytes);
}

WRAPPED(void *, realloc, (void *memory, size_t bytes))
{
    if (must_fail())
        return NULL;
    forget((uintptr_t)memory);
    return note(__real_realloc(memory, bytes), bytes);
}

WRAPPED(int, posix_memalign, (void **memory, size_t alignment, size_t bytes))
{
    int error = must_fail() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
    if (!error)
        note(*memory, bytes);
    return error;
}

WRAPPED(void, free, (void *memory))
{
    forget((uintptr_t)memory);
    __real_free(memory);
}

WRAPPED(void *, mmap, (void *hint, size_t bytes, int access, int flags, int file, off_t offset))
{
    void *memory = must_fail() ? MAP_FAILED : __real_mmap(hint, bytes, access, flags, file, offset);
    if (memory != MAP_FAILED && (flags & MAP_PRIVATE))
        mapped_bytes += bytes;
    return memory;
}

WRAPPED(int, munmap, (void *memory, size_t bytes))
{
    mapped_bytes -= bytes;
    return __real_munmap(memory, bytes);
}

WRAPPED(int, pthread_create,
        (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *),
         void *argument))
{
    return must_fail() ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

void allocations_watch(bool (*refuses)(void))
{
    notes = __real_malloc(MOST_NOTES * sizeof *notes);
    expect(notes, "no host memory");
    mapped_bytes = 0;
    is_refused = refuses;
}

/* NOLINTNEXTLINE(misc-no-recursion): each note is entered once. */
UNSANITIZED static void reach_from(uintptr_t start, size_t bytes)
{
    const uintptr_t *words = (const uintptr_t *)start;
    for (size_t i = 0; i < bytes / sizeof *words; i++) {
        uintptr_t word = words[i];
        for (struct note *found = notes; word > UINT16_MAX && found < notes + note_count; found++) {
            if (!found->is_reached && word - found->start < found->bytes) {
                found->is_reached = true;
                reach_from(found->start, found->bytes);
            }
        }
    }
}

uint64_t allocations_lost_bytes(void)
{
    pthread_mutex_lock(&lock);
    reach_from((uintptr_t)__data_start, (uintptr_t)_end - (uintptr_t)__data_start);
    uint64_t bytes = 0;
    for (size_t i = 0; i < note_count; i++) {
        bytes += notes[i].is_reached ? 0 : notes[i].bytes;
        notes[i].is_reached = false;
    }
    pthread_mutex_unlock(&lock);
    return bytes;
}

uint64_t allocations_mapped_bytes(void)
{
    return mapped_bytes;
}
