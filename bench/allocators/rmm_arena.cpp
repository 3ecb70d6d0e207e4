// RMM's arena.
#include "rmm.hpp"

#include <rmm/mr/arena_memory_resource.hpp>

const allocator bench_allocator = rmm_allocator<rmm::mr::arena_memory_resource>::calls();
