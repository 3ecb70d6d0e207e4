#include "report/memory_holdings.h"

/* The driver takes device memory in aligned granules, and every allocator aligns its blocks. */
#define GRANULE_BYTES (2 * MP_MIB)
#define ALIGNMENT 512

/* In this file `sign` is 1 or 2^64 - 1, so that adding a multiple of it adds or subtracts. */

static bool count_end(struct mp_granules *granules, uint64_t granule, uint64_t sign)
{
    uint64_t before = mp_map_get(&granules->ends, granule);
    if (before == 0 || before + sign == 0)
        granules->count += sign;
    return mp_map_set(&granules->ends, granule, before + sign);
}

static bool count_granules(struct mp_granules *granules, const struct mp_holding *block,
                           uint64_t sign)
{
    if (block->size == 0)
        return true;
    uint64_t first = block->address / GRANULE_BYTES;
    uint64_t last = (block->address + block->size - 1) / GRANULE_BYTES;
    granules->count += sign * mp_excess(last - first, 1);
    return count_end(granules, first, sign) && (last == first || count_end(granules, last, sign));
}

static void count_served(struct mp_served *served, uint64_t requested, uint64_t rounded,
                         uint64_t sign)
{
    served->requested += sign * requested;
    served->rounded += sign * rounded;
}

static bool is_pooled(unsigned kind)
{
    return kind == MP_MEMORY_MILLPOND || kind == MP_MEMORY_DRIVER_POOL;
}

static struct mp_pools *pools_of(struct mp_holdings *holdings, unsigned kind)
{
    return kind == MP_MEMORY_MILLPOND ? &holdings->millpond : &holdings->driver;
}

bool mp_holdings_count(struct mp_holdings *holdings, const struct mp_holding *block, int change)
{
    uint64_t sign = (uint64_t)change;
    uint64_t aligned = mp_round_up(block->size, ALIGNMENT);
    bool is_whole = block->kind == MP_MEMORY_ARRAY || block->kind == MP_MEMORY_VIRTUAL;
    if (block->flags & MP_BLOCK_BACKING)
        return is_whole || (count_granules(&holdings->granules, block, sign) &&
                            count_granules(&holdings->backing, block, sign));
    if (block->flags & MP_BLOCK_CACHED) {
        count_served(&holdings->cached, block->bytes, aligned, sign);
    } else if (is_pooled(block->kind)) {
        count_served(&pools_of(holdings, block->kind)->blocks, block->bytes, aligned, sign);
    } else if (is_whole) {
        count_served(&holdings->whole, block->bytes, block->size, sign);
    } else {
        holdings->plain_requested += sign * block->bytes;
        return count_granules(&holdings->granules, block, sign);
    }
    return true;
}

void mp_holdings_expect(const struct mp_holdings *holdings, uint64_t address)
{
    mp_map_expect(&holdings->granules.ends, address / GRANULE_BYTES);
}

bool mp_holdings_set_pool(struct mp_holdings *holdings, const struct mp_pool_record *record)
{
    if (!is_pooled(record->head.kind))
        return true;
    struct mp_pools *pools = pools_of(holdings, record->head.kind);
    uint64_t pending = mp_min(record->pending_bytes, record->held_bytes);
    pools->held += record->held_bytes - mp_map_get(&pools->held_by_pool, record->pool);
    pools->pending += pending - mp_map_get(&pools->pending_by_pool, record->pool);
    return mp_map_set(&pools->held_by_pool, record->pool, record->held_bytes) &&
           mp_map_set(&pools->pending_by_pool, record->pool, pending);
}

static void add_served(struct mp_balance *balance, const struct mp_served *served)
{
    balance->rows[MP_ROW_REQUESTED] += (int64_t)served->requested;
    balance->rows[MP_ROW_ROUNDING] += (int64_t)(served->rounded - served->requested);
}

/* A pool's record and its blocks' are apart, so for a moment they may disagree. The blocks win. */
static void add_pools(struct mp_balance *balance, const struct mp_pools *pools)
{
    uint64_t spare = mp_excess(pools->held, pools->blocks.rounded);
    uint64_t pending = mp_min(pools->pending, spare);
    add_served(balance, &pools->blocks);
    balance->rows[MP_ROW_PENDING] += (int64_t)pending;
    balance->rows[MP_ROW_IDLE] += (int64_t)(spare - pending);
}

struct mp_balance mp_holdings_balance(const struct mp_holdings *holdings)
{
    uint64_t cached = holdings->cached.rounded;
    uint64_t spare =
        mp_excess(holdings->granules.count * GRANULE_BYTES, holdings->plain_requested + cached);
    uint64_t idle = mp_min(spare, mp_excess(holdings->backing.count * GRANULE_BYTES, cached));
    struct mp_balance balance = {.rows = {[MP_ROW_REQUESTED] = (int64_t)holdings->plain_requested,
                                          [MP_ROW_ROUNDING] = (int64_t)(spare - idle),
                                          [MP_ROW_IDLE] = (int64_t)idle}};
    add_served(&balance, &holdings->cached);
    add_served(&balance, &holdings->whole);
    add_pools(&balance, &holdings->millpond);
    add_pools(&balance, &holdings->driver);
    return balance;
}

void mp_holdings_release(struct mp_holdings *holdings)
{
    mp_map_release(&holdings->granules.ends);
    mp_map_release(&holdings->backing.ends);
    mp_map_release(&holdings->millpond.held_by_pool);
    mp_map_release(&holdings->millpond.pending_by_pool);
    mp_map_release(&holdings->driver.held_by_pool);
    mp_map_release(&holdings->driver.pending_by_pool);
}
