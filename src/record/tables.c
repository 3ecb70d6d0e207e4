#include "record/tables.h"

#include "os/lock.h"
#include "os/process.h"
#include "os/size.h"
#include "record/file.h"
#include "record/memo.h"

#include <stdlib.h>

/* Room for the recorder's own frames. */
#define SPARE_FRAMES 8
#define MOST_MODULES UINT16_MAX

struct series {
    struct mp_memo memo;
    uint32_t count;
};

/*
 * Guards the rest, and is held while a name is written, so that records are in their numbers'
 * order.
 */
static struct mp_lock lock;
static struct series texts;
static struct series modules;
static struct series stacks;
/* From the marks of loaded modules, to their numbers. */
static struct mp_memo marks;
/* From return addresses, to frames plus 1. */
static struct mp_memo frames;

static uint64_t find(const struct mp_memo *memo, uint64_t key)
{
    /* In a forked child the file is closed, and the lock may be taken for ever. */
    if (!mp_file_is_open())
        return 0;
    mp_lock(&lock);
    uint64_t number = mp_memo_find(memo, key);
    mp_unlock(&lock);
    return number;
}

static uint32_t enter(struct series *series, uint64_t key, struct mp_record *record)
{
    if (!mp_file_is_open())
        return 0;
    mp_lock(&lock);
    uint32_t number = (uint32_t)mp_memo_find(&series->memo, key);
    if (!number && mp_memo_add(&series->memo, key, series->count + 1)) {
        number = ++series->count;
        mp_file_write(record);
    }
    mp_unlock(&lock);
    return number;
}

uint32_t mp_record_text(const char *text)
{
    size_t length = text ? strnlen(text, MP_LARGEST_RECORD - sizeof(struct mp_record) - 1) : 0;
    uint64_t key = mp_memo_key(text, length);
    uint32_t number = length > 0 ? (uint32_t)find(&texts.memo, key) : 0;
    size_t size = sizeof(struct mp_record) + mp_round_up(length + 1, sizeof(uint64_t));
    struct mp_text_record *record = length > 0 && !number ? calloc(1, size) : NULL;
    if (!record)
        return number;
    record->head = (struct mp_record){.size = (uint16_t)size, .type = MP_RECORD_TEXT};
    memcpy(record->text, text, length);
    number = enter(&texts, key, &record->head);
    free(record);
    return number;
}

static uint64_t remember(struct mp_memo *memo, uint64_t key, uint64_t number)
{
    if (!mp_file_is_open())
        return number;
    mp_lock(&lock);
    if (number && !mp_memo_find(memo, key))
        mp_memo_add(memo, key, number);
    mp_unlock(&lock);
    return number;
}

static uint64_t enter_module(uint64_t address)
{
    struct mp_os_module *module = malloc(sizeof *module);
    uint64_t number = 0;
    if (module && mp_os_module_at(address, module)) {
        struct mp_module_record record = {MP_HEAD(mp_module_record, MP_RECORD_MODULE, 0),
                                          mp_record_text(module->path),
                                          mp_record_text(module->build_id)};
        number = enter(&modules, (uint64_t)record.path << 32 | record.build_id, &record.head);
    }
    free(module);
    return number;
}

/* 0 for code that is in no file. */
static uint64_t locate(uint64_t address)
{
    uint64_t bias = 0;
    uint64_t mark = mp_os_module_mark(address, &bias);
    uint64_t number = mark ? find(&marks, mark) : 0;
    if (mark && !number)
        number = remember(&marks, mark, enter_module(address));
    uint64_t offset = address ? address - bias : 0;
    bool fits = number && number <= MOST_MODULES && offset >> MP_FRAME_ADDRESS_BITS == 0;
    return fits ? number << MP_FRAME_ADDRESS_BITS | offset : 0;
}

static uint64_t frame_at(uint64_t address, uint64_t unloads)
{
    uint64_t key = address ^ unloads << MP_FRAME_ADDRESS_BITS;
    uint64_t known = find(&frames, key);
    return (known ? known : remember(&frames, key, locate(address) + 1)) - 1;
}

static uint32_t module_of(uint64_t frame)
{
    return (uint32_t)(frame >> MP_FRAME_ADDRESS_BITS);
}

uint32_t mp_record_executable(void)
{
    return module_of(frame_at(0, 0));
}

static uint32_t enter_stack(uint64_t key, void *const *addresses, size_t count, uint64_t unloads)
{
    struct {
        struct mp_record head;
        uint64_t frames[MP_MOST_FRAMES];
    } record = {.head.type = MP_RECORD_STACK};
    uint32_t ours = module_of(frame_at((uintptr_t)enter_stack, 0));
    bool is_hiding = ours != mp_record_executable();
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < MP_MOST_FRAMES; i++) {
        uint64_t frame = frame_at((uintptr_t)addresses[i], unloads);
        is_hiding &= i == 0 || module_of(frame) == ours;
        if (!is_hiding && frame)
            record.frames[kept++] = frame;
    }
    record.head.size = (uint16_t)(sizeof record.head + kept * sizeof record.frames[0]);
    return kept > 0 ? enter(&stacks, key, &record.head) : 0;
}

uint32_t mp_record_stack(void)
{
    void *addresses[MP_MOST_FRAMES + SPARE_FRAMES];
    size_t count = mp_os_backtrace(addresses, MP_MOST_FRAMES + SPARE_FRAMES);
    uint64_t unloads = mp_os_unload_count();
    uint64_t key = mp_memo_key(addresses, count * sizeof addresses[0]) + unloads;
    uint32_t number = (uint32_t)find(&stacks.memo, key);
    return number ? number : enter_stack(key, addresses, count, unloads);
}
