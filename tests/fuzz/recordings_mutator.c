/*
 * Changes a recording record by record. A byte put in or taken out at random would end the file at
 * that place, and the analysis would see little.
 */
#include "framing.h"

#include <stdbool.h>
#include <stdlib.h>

#define WORD sizeof(uint64_t)
#define MOST_CHANGES 3

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

struct input {
    uint8_t *data;
    size_t size;
    size_t capacity;
    unsigned seed;
};

struct record {
    uint8_t *start;
    size_t size;
};

static size_t choose(struct input *input, size_t bound)
{
    return (size_t)rand_r(&input->seed) % bound;
}

/* Each is as likely as another. Its size is 0 if there is none. */
static struct record any_record(struct input *input)
{
    struct record chosen = {0};
    size_t at = FIRST_RECORD;
    for (size_t seen = 1, size; (size = record_size_at(input->data, input->size, at)); seen++) {
        if (choose(input, seen) == 0)
            chosen = (struct record){input->data + at, size};
        at += size;
    }
    return chosen;
}

/* Makes the record's place `size` bytes long, by moving all that follows it. */
static bool make_room(struct input *input, struct record record, size_t size)
{
    if (input->size - record.size + size > input->capacity)
        return false;
    uint8_t *rest = record.start + record.size;
    memmove(record.start + size, rest, (size_t)(input->data + input->size - rest));
    input->size += size - record.size;
    return true;
}

static void change_bytes(struct input *input, struct record record)
{
    (void)input;
    if (record.size > WORD)
        LLVMFuzzerMutate(record.start + WORD, record.size - WORD, record.size - WORD);
}

/* Times and addresses matter by how they relate, so a field is given a value near another's. */
static void borrow_field(struct input *input, struct record record)
{
    struct record lender = any_record(input);
    if (record.size == WORD || lender.size == WORD)
        return;
    size_t to = WORD * (1 + choose(input, record.size / WORD - 1));
    size_t from = WORD * (1 + choose(input, lender.size / WORD - 1));
    uint64_t value = 0;
    memcpy(&value, lender.start + (to < lender.size && choose(input, 2) ? to : from), WORD);
    uint64_t distance = choose(input, 2) ? 0 : (uint64_t)1 << choose(input, 58);
    value = choose(input, 2) ? value + distance : value - distance;
    memcpy(record.start + to, &value, WORD);
}

static void change_kind(struct input *input, struct record record)
{
    record.start[offsetof(struct mp_record, kind)] = (uint8_t)choose(input, MP_MEMORY_KINDS + 1);
}

static void change_type(struct input *input, struct record record)
{
    record.start[offsetof(struct mp_record, type)] = (uint8_t)choose(input, MP_RECORD_OVERHEAD + 2);
    record.start[offsetof(struct mp_record, kind)] = (uint8_t)choose(input, 2);
}

static void change_size(struct input *input, struct record record)
{
    uint16_t size = (uint16_t)(WORD * (1 + choose(input, 2 * record.size / WORD)));
    if (make_room(input, record, size))
        memcpy(record.start, &size, sizeof size);
}

static void drop(struct input *input, struct record record)
{
    make_room(input, record, 0);
}

static void repeat_elsewhere(struct input *input, struct record record)
{
    struct record place = {any_record(input).start, 0};
    if (make_room(input, place, record.size))
        memmove(place.start, record.start + (record.start < place.start ? 0 : record.size),
                record.size);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    static void (*const changes[])(struct input *, struct record) = {
        change_bytes, change_bytes, change_bytes, borrow_field, borrow_field,    borrow_field,
        change_kind,  change_type,  change_size,  drop,         repeat_elsewhere};
    struct input input = {data, size, capacity, seed};
    for (size_t left = 1 + choose(&input, MOST_CHANGES); left > 0; left--) {
        struct record record = any_record(&input);
        /* The preamble and the framing need changes too. */
        if (record.size == 0 || choose(&input, 32) == 0)
            return LLVMFuzzerMutate(data, input.size, capacity);
        changes[choose(&input, sizeof changes / sizeof *changes)](&input, record);
    }
    return input.size;
}
