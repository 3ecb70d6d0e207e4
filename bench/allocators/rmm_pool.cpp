// RMM's pool.
#include "rmm.hpp"

#include <rmm/mr/pool_memory_resource.hpp>

const allocator bench_allocator = rmm_allocator<rmm::mr::pool_memory_resource>::calls();
