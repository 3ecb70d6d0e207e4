// PyTorch's live blocks, the streams that each was used on, and its statistics. One lock guards
// them all, and is never held during a call to the pool.
#ifndef MILLPOND_TORCH_LEDGER_H
#define MILLPOND_TORCH_LEDGER_H

#include "torch_hooks/hooks.h"

#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace mp_torch
{

struct Users {
    millpond_stream home;
    std::vector<millpond_stream> others;
    // Host memory ran out while a stream was being added.
    bool is_incomplete;
};

class Ledger
{
public:
    // Never destroyed, because tensors are freed as late as the process's last destructor.
    static Ledger &get();

    void add(void *ptr, size_t bytes, int device, millpond_stream stream);
    // Ignores memory that PyTorch has merely borrowed, through DLPack for one.
    void add_user(void *ptr, millpond_stream stream) noexcept;
    Users remove(void *ptr, size_t bytes, int device) noexcept;

    void note_failure(int device);
    void note_reserved(int device, uint64_t bytes);

    std::vector<int> devices();
    mp_torch_stats stats(int device);
    void reset_peaks(int device);
    void reset_sums(int device);

private:
    std::mutex lock_;
    std::unordered_map<void *, Users> blocks_;
    std::map<int, mp_torch_stats> stats_;
};

} // namespace mp_torch

#endif
