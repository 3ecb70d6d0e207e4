/* Stands where PyTorch would: it has an error type like PyTorch's, and catches what is thrown. */
#ifndef MILLPOND_TESTS_CATCHING_H
#define MILLPOND_TESTS_CATCHING_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void share_error_type(void);

/* "out of memory: WHAT", "runtime error: WHAT" or "nothing". Valid until the next call. */
const char *thrown_by_malloc(size_t bytes, int device);

#ifdef __cplusplus
}
#endif

#endif
