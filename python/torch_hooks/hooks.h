/* What millpond/torch.py hands to PyTorch or calls itself. None of it is a public interface. */
#ifndef MILLPOND_TORCH_HOOKS_H
#define MILLPOND_TORCH_HOOKS_H

#include "millpond.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One of PyTorch's statistics. The last two are sums of every rise and of every fall. */
struct mp_torch_gauge {
    uint64_t current;
    uint64_t peak;
    uint64_t allocated;
    uint64_t freed;
};

/* Of one device. Only `reserved_bytes` includes what other libraries have in the pool. */
struct mp_torch_stats {
    struct mp_torch_gauge blocks;
    struct mp_torch_gauge requested_bytes;
    struct mp_torch_gauge allocated_bytes;
    struct mp_torch_gauge reserved_bytes;
    uint64_t failures;
};

/* The addresses of the type c10::OutOfMemoryError and of c10::Error(SourceLocation, string). */
MILLPOND_API void mp_torch_set_error_type(void *type, void *constructor);

/* The hooks of a CUDAPluggableAllocator. The first and the last may throw. */
MILLPOND_API void *mp_torch_malloc(size_t bytes, int device, millpond_stream stream);
MILLPOND_API void mp_torch_free(void *ptr, size_t bytes, int device, millpond_stream stream);
MILLPOND_API void mp_torch_record_stream(void *ptr, millpond_stream stream);
MILLPOND_API void mp_torch_empty_cache(void);

/* The pool shrinks only when it is asked to, so a look before each trim finds the reserved peak. */
MILLPOND_API void mp_torch_note_reserved(void);

MILLPOND_API void mp_torch_get_stats(int device, struct mp_torch_stats *stats);
MILLPOND_API void mp_torch_reset_peaks(int device);
MILLPOND_API void mp_torch_reset_sums(int device);

#ifdef __cplusplus
}
#endif

#endif
