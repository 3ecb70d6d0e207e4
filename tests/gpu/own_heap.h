/* The host memory of the library and the tests, without the driver's. The linker wraps their calls.
 */
#ifndef MILLPOND_TESTS_OWN_HEAP_H
#define MILLPOND_TESTS_OWN_HEAP_H

#include <stdint.h>

int64_t own_heap_bytes(void);

#endif
