/*
 * The checking mode, for the library and the drop-in alike.
 *
 * Whoever allocates makes the block larger by its guards and has it admitted, which paints all of
 * it. The last free paints the body again, and the block stays in quarantine for a while. Paint
 * that has changed by the time it is inspected is a finding, printed on standard error.
 *
 * The allocator gets a block back only through its release function, and keeps its own order
 * between owners, so that safety never rests on this code.
 */
#ifndef MILLPOND_CHECK_CHECK_H
#define MILLPOND_CHECK_CHECK_H

#include "order/stream.h"
#include "os/size.h"

/* The least guard. As large as a block's alignment, so that one in front does not change that. */
#define MP_GUARD_BYTES 512U

/* What to allocate for `bytes`, which is no larger than a device, apart from a guard in front. */
static inline uint64_t mp_guarded_size(uint64_t bytes)
{
    return mp_round_up(bytes, MP_GUARD_BYTES) + MP_GUARD_BYTES;
}

/* Under `millpond run --check`, a function of this name in the drop-in returns its link. */
#define MP_CHECK_SYMBOL "millpond_dropin_check_1"

/* The run's count of findings, and the calls for what the drop-in is not to check. */
struct mp_check_link {
    _Atomic uint64_t *findings;
    CUresult (*mem_alloc)(CUdeviceptr *address, size_t bytes);
    CUresult (*host_alloc)(void **pointer, size_t bytes, unsigned flags);
};

/* Takes back a whole block, on a stream of its context that is ordered after our work on it. */
typedef CUresult (*mp_check_release)(uint64_t base, bool is_host, CUstream stream);

extern atomic_bool mp_check_is_on;

static inline bool mp_is_checking(void)
{
    return MP_UNLIKELY(atomic_load_explicit(&mp_check_is_on, memory_order_acquire));
}

/* The driver is open. Findings are counted in *findings, if that is given. */
bool mp_check_start(mp_check_release release, _Atomic uint64_t *findings);

/* The program has `bytes` at `address`. The rest of [base, base + size) is guards. */
struct mp_extent {
    uint64_t base;
    uint64_t size;
    uint64_t address;
    uint64_t bytes;
    bool is_host;
};

/* `caller` is where the program's own call returns to. After a failure the block is unknown. */
CUresult mp_check_admit(const struct mp_extent *extent, CUstream stream, const void *caller);

enum mp_standing {
    MP_STANDING_UNKNOWN,
    MP_STANDING_LIVE,
    MP_STANDING_INTERIOR,
    MP_STANDING_FREED
};

/* What an address turned out to be. The rest is set unless it is unknown. */
struct mp_lookup {
    enum mp_standing standing;
    struct mp_extent extent;
    struct mp_context *context;
    /* Valid between mp_check_begin_free and the end of that free. */
    struct mp_checked *block;
};

struct mp_lookup mp_check_look_up(uint64_t address);

/* The caller owns the block, and the allocator has accepted another owner. */
void mp_check_add_owner(uint64_t address);

/* Of a live block, sets one owner's claim aside until one of the next three. Reports a freed one.
 */
struct mp_lookup mp_check_begin_free(uint64_t address, bool is_host, const void *caller);
void mp_check_cancel_free(struct mp_checked *block);

/* The block had one owner, and is no longer our concern. */
void mp_check_forget(struct mp_checked *block);

/* What is known of an owner's work on the block that it frees, from most to least. */
enum mp_work {
    MP_WORK_FINISHED,
    /* It is queued on a stream of the block's context, which has been entered. */
    MP_WORK_QUEUED,
    MP_WORK_UNKNOWN,
    MP_WORK_IN_GRAPH
};

struct mp_free_note {
    enum mp_work work;
    /* NULL if the free names none. */
    const struct mp_stream *stream;
    const void *caller;
};

/* A block that cannot be painted is released at once, and this returns how that went. */
CUresult mp_check_end_free(struct mp_checked *block, struct mp_free_note note);

/*
 * Inspects and releases the quarantine of a context, or with NULL of all. Returns whether any
 * thread has released a block since this one last asked.
 */
bool mp_check_flush(CUcontext context);

/* The same, and inspects the guards of live blocks. */
void mp_check_inspect(CUcontext context);

/* In the allocator's accounts, makes guards padding and blocks in quarantine pending. */
void mp_check_correct(millpond_stats *stats, int device);

#endif
