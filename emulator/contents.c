#include "contents.h"

#include <stdlib.h>
#include <string.h>

/* Uploaded bytes. They never change, so cuts and copies share them. */
struct upload {
    size_t references;
    unsigned char bytes[];
};

struct extent {
    struct range range;
    /* NULL for a fill. */
    struct upload *upload;
    uint64_t upload_offset;
    uint32_t pattern;
};

static struct range *copy_tail(const struct range *range, uint64_t at)
{
    struct extent *tail = new_copy(range, sizeof *tail);
    tail->upload_offset += at - range->start;
    if (tail->upload)
        tail->upload->references++;
    return &tail->range;
}

static void destroy(struct range *range)
{
    struct extent *extent = (struct extent *)range;
    if (extent->upload && --extent->upload->references == 0)
        free(extent->upload);
    free(extent);
}

static const struct range_type extent_type = {copy_tail, destroy};

static struct extent *overwrite(struct ranges *contents, uint64_t offset, uint64_t bytes)
{
    ranges_erase(contents, &extent_type, offset, offset + bytes);
    struct extent *extent = new_zeroed(sizeof *extent);
    extent->range = (struct range){.start = offset, .end = offset + bytes};
    ranges_insert(contents, &extent->range);
    return extent;
}

void contents_fill(struct ranges *contents, uint64_t offset, uint32_t pattern, uint64_t bytes)
{
    overwrite(contents, offset, bytes)->pattern = pattern;
}

void contents_write(struct ranges *contents, uint64_t offset, const void *source, uint64_t bytes)
{
    struct upload *upload = new_zeroed(sizeof *upload + bytes);
    upload->references = 1;
    memcpy(upload->bytes, source, bytes);
    overwrite(contents, offset, bytes)->upload = upload;
}

/* The pattern whose byte 0 is byte `offset` % 4 of this one. GPUs are little-endian. */
static uint32_t rotate(uint32_t pattern, uint64_t offset)
{
    uint64_t twice = (uint64_t)pattern << 32 | pattern;
    return (uint32_t)(twice >> (offset % sizeof pattern * 8));
}

void pattern_expand(void *target, uint64_t offset, uint32_t pattern, uint64_t bytes)
{
    uint32_t first = rotate(pattern, offset);
    memcpy(target, &first, lesser(sizeof first, bytes));
    for (uint64_t filled = sizeof first; filled < bytes; filled *= 2)
        memcpy((char *)target + filled, target, lesser(filled, bytes - filled));
}

static void read_extent(const struct extent *extent, uint64_t offset, void *target, uint64_t bytes)
{
    if (!extent->upload) {
        pattern_expand(target, offset, extent->pattern, bytes);
        return;
    }
    uint64_t skipped = extent->upload_offset + (offset - extent->range.start);
    memcpy(target, extent->upload->bytes + skipped, bytes);
}

void contents_read(const struct ranges *contents, uint64_t offset, void *target, uint64_t bytes)
{
    uint64_t end = offset + bytes;
    for (uint64_t at = offset, stop = 0; at < end; at = stop) {
        char *next = (char *)target + (at - offset);
        const struct range *range = ranges_first(contents, at, end);
        if (range && range->start <= at) {
            stop = lesser(range->end, end);
            read_extent((const struct extent *)range, at, next, stop - at);
        } else {
            stop = range ? range->start : end;
            memset(next, 0, stop - at);
        }
    }
}

void contents_copy(struct ranges *target, uint64_t target_offset, const struct ranges *source,
                   uint64_t source_offset, uint64_t bytes)
{
    struct ranges copies = {0};
    uint64_t end = source_offset + bytes;
    const struct range *range = ranges_first(source, source_offset, end);
    for (; range; range = ranges_first(source, range->end, end)) {
        uint64_t start = greater(range->start, source_offset);
        struct extent *copy = (struct extent *)copy_tail(range, start);
        copy->range.start = target_offset + (start - source_offset);
        copy->range.end = target_offset + (lesser(range->end, end) - source_offset);
        copy->pattern = rotate(copy->pattern, source_offset - target_offset);
        ranges_insert(&copies, &copy->range);
    }
    ranges_erase(target, &extent_type, target_offset, target_offset + bytes);
    while (copies.root) {
        struct range *copy = copies.root;
        ranges_remove(&copies, copy);
        ranges_insert(target, copy);
    }
}

void contents_clear(struct ranges *contents)
{
    ranges_erase(contents, &extent_type, 0, UINT64_MAX);
}
