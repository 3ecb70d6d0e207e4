/*
 * Matches frees and the ends of contexts with their blocks.
 *
 * An allocation at a live address shows that the block there is gone, so that one ends at once.
 * Its free, if that was only slow, comes later and is told by having started before the new block
 * was born.
 */
#include "report/recording_loader.h"

#define NO_BLOCK UINT32_MAX
/* Tables for fewer live blocks than this stay in the processor's cache. */
#define MANY_BLOCKS 16384

struct mp_live_block {
    struct mp_holding holding;
    uint64_t born;
    /* An index of the recording's blocks, or NO_BLOCK. */
    uint32_t block;
    uint32_t owners;
    /* 0 if it outlives its context. Otherwise it is in that context's list. */
    uint32_t context;
    uint32_t previous;
    uint32_t next;
};

static struct mp_addresses *addresses_of(struct mp_live_blocks *live, uint32_t flags)
{
    return flags & MP_BLOCK_BACKING ? &live->backing : &live->program;
}

static uint32_t find_entry(struct mp_live_blocks *live, uint64_t address, uint32_t flags)
{
    return (uint32_t)mp_map_get(&addresses_of(live, flags)->entries, address);
}

/*
 * With a million live blocks, most of the time goes on waiting for memory: a slot leads to an
 * entry, and that to a block. So each is fetched while the records before its own are loaded.
 */
static void look_ahead(struct mp_loader *loader)
{
    struct mp_live_blocks *live = &loader->live;
    const struct mp_recording *recording = loader->recording;
    if (live->program.entries.count < MANY_BLOCKS)
        return;
    uint64_t address = mp_records_coming_address(&loader->records, 6);
    uint8_t likely_device = recording->blocks.items[recording->blocks.count - 1].device;
    mp_map_expect(&live->program.entries, address);
    mp_holdings_expect(&loader->accounts.devices[likely_device].holdings, address);

    uint32_t index = find_entry(live, mp_records_coming_address(&loader->records, 4), 0);
    MP_PREFETCH(&live->entries.items[index]);
    MP_PREFETCH(&live->entries.items[index].next);

    index = find_entry(live, mp_records_coming_address(&loader->records, 2), 0);
    if (index == 0)
        return;
    const struct mp_live_block *entry = &live->entries.items[index];
    MP_PREFETCH(&recording->blocks.items[entry->block].died);
    MP_PREFETCH(&recording->blocks.items[entry->block].device);
    MP_PREFETCH(&live->entries.items[entry->previous].next);
    MP_PREFETCH(&live->entries.items[entry->next].previous);
}

static bool take_spare_entry(struct mp_loader *loader, uint32_t *index)
{
    struct mp_live_blocks *live = &loader->live;
    *index = live->first_spare;
    if (*index != 0) {
        live->first_spare = live->entries.items[*index].next;
        return true;
    }
    *index = (uint32_t)mp_max(live->entries.count, 1);
    if (!mp_loader_fits(loader, MP_ARRAY_RESERVE(live->entries, *index + 1)))
        return false;
    live->entries.count = *index + 1;
    return true;
}

static bool add_entry(struct mp_loader *loader, struct mp_live_block entry)
{
    struct mp_live_blocks *live = &loader->live;
    uint32_t index = 0;
    if (!take_spare_entry(loader, &index))
        return false;
    entry.next = (uint32_t)mp_map_get(&live->contexts, entry.context);
    live->entries.items[index] = entry;
    if (entry.next != 0)
        live->entries.items[entry.next].previous = index;
    live->bytes += entry.holding.size;
    struct mp_map *addresses = &addresses_of(live, entry.holding.flags)->entries;
    return mp_loader_fits(
        loader, mp_map_set(addresses, entry.holding.address, index) &&
                    (entry.context == 0 || mp_map_set(&live->contexts, entry.context, index)));
}

static void remove_entry(struct mp_live_blocks *live, uint32_t index)
{
    struct mp_live_block *entry = &live->entries.items[index];
    if (entry->next != 0)
        live->entries.items[entry->next].previous = entry->previous;
    if (entry->previous != 0)
        live->entries.items[entry->previous].next = entry->next;
    else if (entry->context != 0)
        (void)mp_map_set(&live->contexts, entry->context, entry->next);
    mp_map_remove(&addresses_of(live, entry->holding.flags)->entries, entry->holding.address);
    live->bytes -= entry->holding.size;
    entry->next = live->first_spare;
    live->first_spare = index;
}

static bool note_change(struct mp_loader *loader, struct mp_block_change change)
{
    change.record = loader->records.number;
    return !loader->changes || MP_LOADER_APPEND(loader, loader->changes->list, change);
}

/* `stream` is an index, or 0 for the block's own. */
static bool end_block(struct mp_loader *loader, uint32_t index, uint64_t time, uint32_t stream)
{
    struct mp_live_block entry = loader->live.entries.items[index];
    remove_entry(&loader->live, index);
    if (entry.block != NO_BLOCK) {
        struct mp_recorded_block *block = &loader->recording->blocks.items[entry.block];
        block->died = mp_accounts_time_of_end(&loader->accounts, entry.block, time);
        time = block->died;
        struct mp_block_change change = {
            .block = entry.block, .stream = stream ? stream : block->stream, .is_end = true};
        if (!note_change(loader, change))
            return false;
    }
    mp_accounts_advance(&loader->accounts, time);
    return mp_loader_fits(loader, mp_accounts_remove(&loader->accounts, &entry.holding));
}

static bool displace(struct mp_loader *loader, uint32_t index, uint64_t time)
{
    const struct mp_live_block *entry = &loader->live.entries.items[index];
    struct mp_map *displaced = &addresses_of(&loader->live, entry->holding.flags)->displaced;
    uint64_t earlier = mp_map_get(displaced, entry->holding.address) >> 32;
    uint64_t value = (earlier + 1) << 32 | entry->block;
    return mp_loader_fits(loader, mp_map_set(displaced, entry->holding.address, value)) &&
           end_block(loader, index, time, 0);
}

static bool is_block(const struct mp_loader *loader, const struct mp_allocation_record *record)
{
    uint64_t size = mp_max(record->bytes, record->size);
    return size <= MP_MOST_BYTES && loader->live.bytes + size <= MP_MOST_LIVE_BYTES &&
           (!mp_has_address(record->head.kind) || record->address <= UINT64_MAX - size);
}

static bool add_block(struct mp_loader *loader, const union mp_any_record *any, uint32_t *index)
{
    const struct mp_allocation_record *record = &any->allocation;
    *index = (uint32_t)loader->recording->blocks.count;
    const struct mp_recorded_call *call = mp_loader_add_call(loader, any, *index, record->flags);
    if (!call)
        return false;
    struct mp_recorded_block block = {
        .address = record->address,
        .bytes = record->bytes,
        .born = call->end,
        .died = MP_NEVER,
        .stack = call->stack,
        .tag = record->call.tag,
        .stream = call->stream,
        .device = (uint8_t)record->device,
        .kind = call->kind,
        .flags = call->flags,
    };
    return MP_LOADER_APPEND(loader, loader->recording->blocks, block) &&
           note_change(loader, (struct mp_block_change){.block = *index, .stream = call->stream});
}

static struct mp_live_block entry_for(struct mp_loader *loader,
                                      const struct mp_allocation_record *record)
{
    uint8_t kind = record->head.kind;
    bool outlives_context = kind == MP_MEMORY_VIRTUAL || kind == MP_MEMORY_DRIVER_POOL;
    return (struct mp_live_block){
        .holding = {.address = record->address,
                    .bytes = record->bytes,
                    .size = mp_max(record->bytes, record->size),
                    .device = (uint8_t)record->device,
                    .kind = kind,
                    .flags = (uint8_t)record->flags},
        .block = NO_BLOCK,
        .born = mp_loader_time(loader, record->call.end),
        .owners = 1,
        .context = outlives_context ? 0 : record->context,
    };
}

static bool start_block(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_allocation_record *record = &any->allocation;
    struct mp_accounts *accounts = &loader->accounts;
    struct mp_live_block entry = entry_for(loader, record);
    uint32_t earlier = find_entry(&loader->live, record->address, record->flags);
    if (earlier != 0 && !displace(loader, earlier, entry.born))
        return false;
    if (!(record->flags & MP_BLOCK_BACKING) && !add_block(loader, any, &entry.block))
        return false;
    mp_accounts_advance(accounts, entry.born);
    uint32_t context = mp_is_device_memory(entry.holding.kind) ? entry.context : 0;
    return add_entry(loader, entry) &&
           mp_loader_fits(loader, mp_accounts_see_context(accounts, record->device, context) &&
                                      mp_accounts_add(accounts, &entry.holding));
}

bool mp_load_allocation(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_allocation_record *record = &any->allocation;
    if (!mp_loader_is_stamp(loader, &record->call) || record->device >= MP_MOST_DEVICES)
        return false;
    look_ahead(loader);
    if (!(record->flags & MP_BLOCK_FAILED))
        return is_block(loader, record) && start_block(loader, any);
    return record->flags & MP_BLOCK_BACKING ||
           mp_loader_add_call(loader, any, record->bytes, record->flags);
}

bool mp_load_retain(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_free_record *record = &any->free;
    if (!mp_loader_is_stamp(loader, &record->call))
        return false;
    mp_loader_time(loader, record->call.end);
    uint32_t index = find_entry(&loader->live, record->address, record->flags);
    if (index != 0)
        loader->live.entries.items[index].owners++;
    return true;
}

/* Adds the call, unless it was the cache's own, and gives its stream. */
static bool add_free(struct mp_loader *loader, const union mp_any_record *any, uint32_t block,
                     uint32_t *stream)
{
    if (any->free.flags & MP_BLOCK_BACKING)
        return true;
    if (block == NO_BLOCK && loader->changes && loader->changes->first_unknown_free == 0)
        loader->changes->first_unknown_free = loader->records.number;
    const struct mp_recorded_call *call =
        mp_loader_add_call(loader, any, block == NO_BLOCK ? MP_NEVER : block, any->free.flags);
    *stream = call ? call->stream : 0;
    return call != NULL;
}

bool mp_load_free(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_free_record *record = &any->free;
    if (!mp_loader_is_stamp(loader, &record->call))
        return false;
    look_ahead(loader);
    uint64_t end = mp_loader_time(loader, record->call.end);
    uint32_t stream = 0;
    uint32_t index = find_entry(&loader->live, record->address, record->flags);
    struct mp_live_block *entry = index != 0 ? &loader->live.entries.items[index] : NULL;
    if (!entry || mp_excess(record->call.start, loader->epoch) < entry->born) {
        struct mp_map *displaced = &addresses_of(&loader->live, record->flags)->displaced;
        uint64_t late = mp_map_get(displaced, record->address);
        if (late >> 32 > 1)
            (void)mp_map_set(displaced, record->address, late - ((uint64_t)1 << 32));
        else
            mp_map_remove(displaced, record->address);
        if (!entry || late != 0)
            return add_free(loader, any, late != 0 ? (uint32_t)late : NO_BLOCK, &stream);
    }
    return add_free(loader, any, entry->block, &stream) &&
           (--entry->owners > 0 || end_block(loader, index, end, stream));
}

bool mp_load_context_end(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_context_end_record *record = &any->context_end;
    if (!mp_loader_is_time(loader, record->time) || record->device >= MP_MOST_DEVICES)
        return false;
    uint64_t time = mp_loader_time(loader, record->time);
    uint32_t index = 0;
    while ((index = (uint32_t)mp_map_get(&loader->live.contexts, record->context)) != 0) {
        uint32_t block = loader->live.entries.items[index].block;
        if (block != NO_BLOCK)
            loader->recording->blocks.items[block].was_abandoned = true;
        if (!end_block(loader, index, time, 0))
            return false;
    }
    mp_accounts_advance(&loader->accounts, time);
    return mp_loader_fits(
        loader, mp_accounts_end_context(&loader->accounts, record->device, record->context));
}

void mp_live_blocks_release(struct mp_live_blocks *live)
{
    free(live->entries.items);
    mp_map_release(&live->program.entries);
    mp_map_release(&live->program.displaced);
    mp_map_release(&live->backing.entries);
    mp_map_release(&live->backing.displaced);
    mp_map_release(&live->contexts);
}
