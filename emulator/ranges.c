/* A treap whose priorities are a hash of the keys: logarithmic time, the same on every run. */
#include "ranges.h"

static uint64_t priority(const struct range *range)
{
    uint64_t bits = range->start * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9U;
    return (bits ^ bits >> 29) * 0x94d049bb133111ebU;
}

static struct range **toward(struct range *parent, const struct range *range)
{
    return range->start < parent->start ? &parent->left : &parent->right;
}

void ranges_insert(struct ranges *set, struct range *range)
{
    struct range **place = &set->root;
    while (*place && priority(*place) > priority(range))
        place = toward(*place, range);

    struct range *rest = *place;
    struct range **lower = &range->left;
    struct range **higher = &range->right;
    while (rest) {
        if (rest->start < range->start) {
            *lower = rest;
            lower = &rest->right;
            rest = rest->right;
        } else {
            *higher = rest;
            higher = &rest->left;
            rest = rest->left;
        }
    }
    *lower = NULL;
    *higher = NULL;
    *place = range;
    set->count++;
}

void ranges_remove(struct ranges *set, struct range *range)
{
    struct range **place = &set->root;
    while (*place != range)
        place = toward(*place, range);

    struct range *lower = range->left;
    struct range *higher = range->right;
    while (lower && higher) {
        if (priority(lower) > priority(higher)) {
            *place = lower;
            place = &lower->right;
            lower = lower->right;
        } else {
            *place = higher;
            place = &higher->left;
            higher = higher->left;
        }
    }
    *place = lower ? lower : higher;
    set->count--;
}

struct range *ranges_first(const struct ranges *set, uint64_t start, uint64_t end)
{
    struct range *found = NULL;
    for (struct range *range = set->root; range;) {
        if (range->end > start) {
            found = range;
            range = range->left;
        } else {
            range = range->right;
        }
    }
    return found && found->start < end && start < end ? found : NULL;
}

struct range *ranges_at(const struct ranges *set, uint64_t position)
{
    return ranges_first(set, position, position + 1);
}

void ranges_cut(struct ranges *set, const struct range_type *type, uint64_t at)
{
    struct range *head = ranges_at(set, at);
    if (!head || head->start == at)
        return;
    struct range *tail = type->copy_tail(head, at);
    tail->start = at;
    tail->end = head->end;
    head->end = at;
    ranges_insert(set, tail);
}

void ranges_erase(struct ranges *set, const struct range_type *type, uint64_t start, uint64_t end)
{
    ranges_cut(set, type, start);
    ranges_cut(set, type, end);
    for (struct range *range; (range = ranges_first(set, start, end));) {
        ranges_remove(set, range);
        type->destroy(range);
    }
}
