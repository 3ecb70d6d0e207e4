// Allocation that throws.
#ifndef MILLPOND_DETAIL_THROWING_HPP
#define MILLPOND_DETAIL_THROWING_HPP

#include "../error.hpp"
#include "calls.hpp"

namespace millpond
{
namespace detail
{

constexpr std::size_t block_alignment = 512;

inline void *allocate_or_throw(std::size_t bytes, millpond_stream stream)
{
    void *block = nullptr;
    const millpond_status status = allocate(&block, bytes, stream);
    if (status == MILLPOND_ERROR_OUT_OF_MEMORY || status == MILLPOND_ERROR_HOST_MEMORY)
        throw out_of_memory(millpond_last_error());
    if (status != MILLPOND_OK)
        throw error(status, millpond_last_error());
    return block;
}

template <typename T>
T *allocate_array(std::size_t count, millpond_stream stream)
{
    static_assert(alignof(T) <= block_alignment, "Millpond aligns blocks to 512 bytes at most");
    if (count > SIZE_MAX / sizeof(T))
        throw out_of_memory("out of memory: the array's bytes overflow a size_t");
    return static_cast<T *>(allocate_or_throw(count * sizeof(T), stream));
}

} // namespace detail
} // namespace millpond

#endif
