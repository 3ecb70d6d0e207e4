// Graphs need no hook: the pool sees a capture on the stream, and keeps what the graph allocates or
// frees for as long as the graph lives.
#include "torch_hooks/hooks.h"

#include "torch_hooks/current_device.h"
#include "torch_hooks/errors.h"
#include "torch_hooks/ledger.h"

using mp_torch::Ledger;

namespace
{

void *allocate(size_t bytes, int device, millpond_stream stream)
{
    mp_torch::CurrentDevice current(device);
    void *ptr = nullptr;
    millpond_status status = millpond_malloc(&ptr, bytes, stream);
    if (status == MILLPOND_ERROR_OUT_OF_MEMORY)
        Ledger::get().note_failure(device);
    if (status != MILLPOND_OK)
        mp_torch::throw_error(status);
    return ptr;
}

// A destructor has nobody to tell of a failure, so it falls back on the whole context.
void free_after(void *ptr, millpond_stream stream)
{
    if (millpond_free(ptr, stream) != MILLPOND_OK)
        millpond_free(ptr, MILLPOND_ANY_STREAM);
}

void note_reserved(int device)
{
    millpond_stats stats = {};
    stats.size = sizeof stats;
    if (millpond_get_stats(device, &stats) == MILLPOND_OK)
        Ledger::get().note_reserved(device, stats.held_bytes);
}

} // namespace

void *mp_torch_malloc(size_t bytes, int device, millpond_stream stream)
{
    if (bytes == 0)
        return nullptr;
    void *ptr = allocate(bytes, device, stream);
    try {
        Ledger::get().add(ptr, bytes, device, stream);
    } catch (...) {
        free_after(ptr, stream);
        throw;
    }
    return ptr;
}

// Each recorded stream becomes an owner only now, so that all its work until the free is covered.
void mp_torch_free(void *ptr, size_t bytes, int device, millpond_stream stream)
{
    if (!ptr)
        return;
    mp_torch::Users users = Ledger::get().remove(ptr, bytes, device);
    for (millpond_stream other : users.others) {
        if (millpond_retain(ptr) == MILLPOND_OK)
            free_after(ptr, other);
        else
            users.is_incomplete = true;
    }
    free_after(ptr, users.is_incomplete ? MILLPOND_ANY_STREAM : stream);
}

void mp_torch_record_stream(void *ptr, millpond_stream stream)
{
    Ledger::get().add_user(ptr, stream);
}

// Programs call this before they have used a device, and must still be able to fork.
void mp_torch_empty_cache(void)
{
    for (int device : Ledger::get().devices()) {
        note_reserved(device);
        millpond_status status = millpond_trim(device, 0);
        if (status != MILLPOND_OK)
            mp_torch::throw_error(status);
        note_reserved(device);
    }
}

void mp_torch_note_reserved(void)
{
    for (int device : Ledger::get().devices())
        note_reserved(device);
}

void mp_torch_get_stats(int device, mp_torch_stats *stats)
{
    note_reserved(device);
    *stats = Ledger::get().stats(device);
}

void mp_torch_reset_peaks(int device)
{
    note_reserved(device);
    Ledger::get().reset_peaks(device);
}

void mp_torch_reset_sums(int device)
{
    note_reserved(device);
    Ledger::get().reset_sums(device);
}
