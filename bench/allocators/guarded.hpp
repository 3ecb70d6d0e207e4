// For the allocators that report by throwing: no exception may reach the harness, which is C.
#ifndef MILLPOND_BENCH_GUARDED_HPP
#define MILLPOND_BENCH_GUARDED_HPP

#include <cstdio>
#include <exception>

template <typename Action>
const char *guarded(Action action) noexcept
{
    try {
        action();
        return nullptr;
    } catch (const std::exception &exception) {
        static thread_local char text[256];
        std::snprintf(text, sizeof text, "%s", exception.what());
        return text;
    }
}

#endif
