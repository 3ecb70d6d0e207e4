/* Only its path says that this is not the program's. */
#ifndef MILLPOND_TESTS_SYMBOLS_SUBJECT_VECTOR_H
#define MILLPOND_TESTS_SYMBOLS_SUBJECT_VECTOR_H

#include "../../calls.h"

static INLINED void acquire(int line)
{
    cudaMalloc(line);
}

namespace thrust
{
template <typename Item>
struct device_vector {
    APART explicit device_vector(int line)
    {
        acquire(line);
    }
};
} // namespace thrust

#endif
