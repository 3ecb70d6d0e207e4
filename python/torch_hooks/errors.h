// The exceptions that PyTorch turns into Python's.
#ifndef MILLPOND_TORCH_ERRORS_H
#define MILLPOND_TORCH_ERRORS_H

#include "millpond.h"

namespace mp_torch
{

// With the pool's message: torch.OutOfMemoryError if it ran out, and otherwise RuntimeError.
[[noreturn]] void throw_error(millpond_status status);

} // namespace mp_torch

#endif
