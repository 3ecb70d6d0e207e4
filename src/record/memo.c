#include "record/memo.h"

#include "os/compiler.h"
#include "os/size.h"

#include <stdlib.h>
#include <string.h>

struct entry {
    struct mp_node node;
    uint64_t number;
};

uint64_t mp_memo_find(const struct mp_memo *memo, uint64_t key)
{
    struct mp_node *node = mp_tree_floor(memo->root, key);
    return node && node->address == key ? MP_CONTAINER(node, struct entry, node)->number : 0;
}

bool mp_memo_add(struct mp_memo *memo, uint64_t key, uint64_t number)
{
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    *entry = (struct entry){{.address = key}, number};
    mp_tree_insert(&memo->root, &entry->node);
    return true;
}

uint64_t mp_memo_key(const void *data, size_t bytes)
{
    uint64_t key = bytes;
    for (size_t at = 0; at < bytes; at += sizeof key) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + at, mp_min(sizeof word, bytes - at));
        key = (key ^ word) * 0x9E3779B97F4A7C15U;
        key = (key ^ key >> 32) * 0xD6E8FEB86659FD93U;
        key ^= key >> 32;
    }
    return key;
}
