// What the buffer, the Thrust allocator and the memory resource throw.
#ifndef MILLPOND_ERROR_HPP
#define MILLPOND_ERROR_HPP

#include "../millpond.h"

#include <new>
#include <stdexcept>

namespace millpond
{

// There is no room for a request. what() is the pool's message, and the pool stays usable.
class MILLPOND_API out_of_memory : public std::bad_alloc
{
public:
    // NOLINTNEXTLINE(bugprone-throw-keyword-missing): it is a member.
    explicit out_of_memory(const char *message) : message_(message)
    {
    }

    const char *what() const noexcept override
    {
        return message_.what();
    }

private:
    // Unlike a string, it is copied without throwing.
    std::runtime_error message_;
};

// Any other failure: no device, say, or a bad argument.
class MILLPOND_API error : public std::runtime_error
{
public:
    error(millpond_status code, const char *message) : std::runtime_error(message), status_(code)
    {
    }

    millpond_status status() const noexcept
    {
        return status_;
    }

private:
    millpond_status status_;
};

} // namespace millpond

#endif
