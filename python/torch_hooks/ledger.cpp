#include "torch_hooks/ledger.h"

#include <pthread.h>

#include <algorithm>
#include <array>

namespace mp_torch
{
namespace
{

using Guard = std::lock_guard<std::mutex>;

// The pool's, and also that of PyTorch's own allocator.
constexpr uint64_t ALIGNMENT = 512;

uint64_t padded(uint64_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

void rise(mp_torch_gauge &gauge, uint64_t amount)
{
    gauge.current += amount;
    gauge.allocated += amount;
    gauge.peak = std::max(gauge.peak, gauge.current);
}

void fall(mp_torch_gauge &gauge, uint64_t amount)
{
    gauge.current -= amount;
    gauge.freed += amount;
}

std::array<mp_torch_gauge *, 4> gauges_of(mp_torch_stats &stats)
{
    return {&stats.blocks, &stats.requested_bytes, &stats.allocated_bytes, &stats.reserved_bytes};
}

} // namespace

Ledger &Ledger::get()
{
    static Ledger *const ledger = [] {
        // A forked child frees tensors too, so it must not inherit the lock from another thread.
        auto unlock = [] {
            get().lock_.unlock();
        };
        auto *made = new Ledger;
        pthread_atfork([] { get().lock_.lock(); }, unlock, unlock);
        return made;
    }();
    return *ledger;
}

void Ledger::add(void *ptr, size_t bytes, int device, millpond_stream stream)
{
    Guard guard(lock_);
    mp_torch_stats &stats = stats_[device];
    blocks_[ptr] = Users{stream, {}, false};
    rise(stats.blocks, 1);
    rise(stats.requested_bytes, bytes);
    rise(stats.allocated_bytes, padded(bytes));
}

void Ledger::add_user(void *ptr, millpond_stream stream) noexcept
{
    Guard guard(lock_);
    auto found = blocks_.find(ptr);
    if (found == blocks_.end())
        return;
    Users &users = found->second;
    if (stream == users.home || std::count(users.others.begin(), users.others.end(), stream) > 0)
        return;
    try {
        users.others.push_back(stream);
    } catch (const std::bad_alloc &) {
        users.is_incomplete = true;
    }
}

Users Ledger::remove(void *ptr, size_t bytes, int device) noexcept
{
    Guard guard(lock_);
    auto found = blocks_.find(ptr);
    if (found == blocks_.end())
        return Users{nullptr, {}, true};
    Users users = std::move(found->second);
    blocks_.erase(found);
    mp_torch_stats &stats = stats_.find(device)->second;
    fall(stats.blocks, 1);
    fall(stats.requested_bytes, bytes);
    fall(stats.allocated_bytes, padded(bytes));
    return users;
}

void Ledger::note_failure(int device)
{
    Guard guard(lock_);
    stats_[device].failures++;
}

void Ledger::note_reserved(int device, uint64_t bytes)
{
    Guard guard(lock_);
    mp_torch_gauge &reserved = stats_[device].reserved_bytes;
    if (bytes >= reserved.current)
        rise(reserved, bytes - reserved.current);
    else
        fall(reserved, reserved.current - bytes);
}

std::vector<int> Ledger::devices()
{
    Guard guard(lock_);
    std::vector<int> devices;
    devices.reserve(stats_.size());
    for (const auto &entry : stats_)
        devices.push_back(entry.first);
    return devices;
}

mp_torch_stats Ledger::stats(int device)
{
    Guard guard(lock_);
    auto found = stats_.find(device);
    return found == stats_.end() ? mp_torch_stats{} : found->second;
}

void Ledger::reset_peaks(int device)
{
    Guard guard(lock_);
    for (mp_torch_gauge *gauge : gauges_of(stats_[device]))
        gauge->peak = gauge->current;
}

void Ledger::reset_sums(int device)
{
    Guard guard(lock_);
    mp_torch_stats &stats = stats_[device];
    stats.failures = 0;
    for (mp_torch_gauge *gauge : gauges_of(stats))
        gauge->allocated = gauge->freed = 0;
}

} // namespace mp_torch
