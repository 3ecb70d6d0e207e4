#include "fault.h"

#include "allocations.h"
#include "os/size.h"

#include <stdatomic.h>
#include <string.h>

struct fault fault;

static atomic_bool is_active;
static bool is_lifted;
/* The chances that the fault has had, in all and before this call to the product. */
static _Atomic uint64_t chances;
static uint64_t earlier_chances;
static uint64_t earlier_driver_calls;

static struct {
    const char *symbol;
    uint64_t earlier;
    uint64_t refused;
} returns[] = {{.symbol = "cuStreamDestroy_v2"},
               {.symbol = "cuEventDestroy_v2"},
               {.symbol = "cuUserObjectRelease"}};

static struct mp_driver unwatched;
static CUdeviceptr loot;
static uint64_t loot_bytes;

static bool strikes(enum fault_source source)
{
    if (!is_active || fault.source != source)
        return false;
    uint64_t chance = ++chances;
    return chance == fault.nth || (chance > fault.nth && fault.is_lasting);
}

static bool host_refuses(void)
{
    return strikes(FAULT_HOST);
}

static void give_loot_back(void)
{
    if (loot)
        expect_cuda(mp_cuda.mem_free(loot));
    loot = 0;
    loot_bytes = 0;
}

static void let_neighbour_in(void)
{
    if (!strikes(FAULT_NEIGHBOUR) || loot)
        return;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    expect_cuda(unwatched.mem_get_info(&free_bytes, &total_bytes));
    expect_cuda(unwatched.mem_alloc(&loot, free_bytes));
    loot_bytes = free_bytes;
}

static CUresult watched_get_info(size_t *free_bytes, size_t *total_bytes)
{
    let_neighbour_in();
    return unwatched.mem_get_info(free_bytes, total_bytes);
}

static CUresult watched_alloc(CUdeviceptr *address, size_t bytes)
{
    let_neighbour_in();
    return unwatched.mem_alloc(address, bytes);
}

static CUresult watched_page_create(CUmemGenericAllocationHandle *page, size_t bytes,
                                    const CUmemAllocationProp *properties, unsigned long long flags)
{
    let_neighbour_in();
    return unwatched.page_create(page, bytes, properties, flags);
}

static void watch_memory_calls(void)
{
    if (unwatched.mem_alloc)
        return;
    unwatched = mp_cuda;
    mp_cuda.mem_get_info = watched_get_info;
    mp_cuda.mem_alloc = watched_alloc;
    if (mp_cuda.page_create)
        mp_cuda.page_create = watched_page_create;
}

void fault_plan(struct fault planned)
{
    fault = planned;
    allocations_watch(host_refuses);
}

static void arm_driver(void)
{
    for (size_t i = 0; i < COUNT(returns); i++)
        returns[i].earlier = emulator.calls(returns[i].symbol);
    earlier_driver_calls = emulator.calls(NULL);
    uint64_t nth = fault_has_struck() ? fault.is_lasting : fault.nth - chances;
    emulator.fail_call(NULL, nth, (int)fault.result, fault.is_lasting);
}

void fault_begin(void)
{
    if (is_lifted)
        return;
    earlier_chances = chances;
    is_active = true;
    if (fault.source == FAULT_DRIVER)
        arm_driver();
    if (fault.source == FAULT_NEIGHBOUR) {
        watch_memory_calls();
        let_neighbour_in();
    }
}

static bool was_at_work(void)
{
    return fault_has_struck() && (fault.is_lasting || earlier_chances < fault.nth);
}

static void disarm_driver(void)
{
    emulator.fail_call(NULL, 0, 0, false);
    chances += emulator.calls(NULL) - earlier_driver_calls;
    for (size_t i = 0; i < COUNT(returns) && was_at_work(); i++)
        returns[i].refused += emulator.calls(returns[i].symbol) - returns[i].earlier;
}

bool fault_end(void)
{
    if (is_lifted)
        return false;
    is_active = false;
    if (fault.source == FAULT_DRIVER)
        disarm_driver();
    if (!fault.is_lasting)
        give_loot_back();
    return was_at_work();
}

void fault_lift(void)
{
    is_lifted = true;
    give_loot_back();
}

bool fault_has_struck(void)
{
    return chances >= fault.nth;
}

uint64_t fault_refused_returns(const char *symbol)
{
    for (size_t i = 0; i < COUNT(returns); i++) {
        if (strcmp(returns[i].symbol, symbol) == 0)
            return fault.is_lasting ? returns[i].refused : mp_min(returns[i].refused, 1);
    }
    fail_at(__FILE__, __LINE__, "calls of %s are not counted", symbol);
}

uint64_t fault_stolen_bytes(void)
{
    return loot_bytes;
}
