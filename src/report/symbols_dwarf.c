/*
 * Units are indexed by address at once, and a unit's functions when it is first needed. libdw's own
 * searches need a section that Clang omits, and walk a whole unit for every address.
 */
#include "report/symbols_dwarf.h"

#include "report/symbols_ranges.h"
#include "trace/array.h"

#include <dwarf.h>

/* Entries that are nested more deeply are not looked at. */
#define DEEPEST 128

struct index {
    MP_ARRAY(Dwarf_Die) entries;
    struct mp_code_ranges ranges;
    bool is_made;
};

struct mp_sources {
    struct index units;
    /* One for each unit. */
    struct index *functions;
};

static void index_add(struct index *index, Dwarf_Die *entry)
{
    size_t item = index->entries.count;
    if (!MP_ARRAY_RESERVE(index->entries, item + 1))
        return;
    index->entries.items[item] = *entry;
    size_t before = index->ranges.count;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        mp_code_ranges_add(&index->ranges, (struct mp_code_range){start, end, item});
    if (index->ranges.count > before)
        index->entries.count++;
}

static void index_release(struct index *index)
{
    free(index->entries.items);
    free(index->ranges.items);
}

struct mp_sources *mp_sources_open(Dwarf *dwarf)
{
    struct mp_sources *sources = calloc(1, sizeof *sources);
    if (!sources)
        return NULL;
    size_t header_bytes = 0;
    Dwarf_Off next = 0;
    for (Dwarf_Off at = 0; dwarf_nextcu(dwarf, at, &next, &header_bytes, NULL, NULL, NULL) == 0;
         at = next) {
        Dwarf_Die unit;
        if (dwarf_offdie(dwarf, at + header_bytes, &unit))
            index_add(&sources->units, &unit);
    }
    mp_code_ranges_sort(&sources->units.ranges);
    sources->functions = calloc(sources->units.entries.count + 1, sizeof *sources->functions);
    if (sources->functions)
        return sources;
    mp_sources_close(sources);
    return NULL;
}

void mp_sources_close(struct mp_sources *sources)
{
    if (!sources)
        return;
    for (size_t i = 0; sources->functions && i < sources->units.entries.count; i++)
        index_release(&sources->functions[i]);
    index_release(&sources->units);
    free(sources->functions);
    free(sources);
}

/* A lambda's code is described inside its class, inside the function that declares it. */
static void index_functions(struct index *index, Dwarf_Die *unit)
{
    Dwarf_Die path[DEEPEST];
    size_t depth = dwarf_child(unit, &path[0]) == 0;
    while (depth > 0) {
        Dwarf_Die *entry = &path[depth - 1];
        int tag = dwarf_tag(entry);
        if (tag == DW_TAG_subprogram)
            index_add(index, entry);
        if (tag != DW_TAG_inlined_subroutine && depth < DEEPEST &&
            dwarf_child(entry, &path[depth]) == 0) {
            depth++;
            continue;
        }
        while (depth > 0 && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
            depth--;
    }
    mp_code_ranges_sort(&index->ranges);
    index->is_made = true;
}

static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static const char *symbol_of(Dwarf_Die *function)
{
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (dwarf_attr_integrate(function, names[i], &attribute))
            return dwarf_formstring(&attribute);
    return NULL;
}

static void locate_call(Dwarf_Die *unit, Dwarf_Die *inlined, struct mp_source *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0;
    Dwarf_Word line = 0;
    Dwarf_Files *files = NULL;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    caller->file = dwarf_filesrc(files, file, NULL, NULL);
    caller->line = (unsigned)line;
}

static void locate_address(Dwarf_Die *unit, uint64_t address, struct mp_source *source)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return;
    source->file = dwarf_linesrc(row, NULL, NULL);
    source->line = (unsigned)line;
}

/* Outermost first. */
static size_t descend(Dwarf_Die *unit, Dwarf_Die scope, uint64_t address, struct mp_source *found,
                      size_t capacity)
{
    size_t count = 0;
    found[count++] = (struct mp_source){.symbol = symbol_of(&scope)};
    while (enter_scope(&scope, address)) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        locate_call(unit, &scope, &found[count - 1]);
        if (count == capacity)
            return count;
        found[count++] = (struct mp_source){.symbol = symbol_of(&scope)};
    }
    locate_address(unit, address, &found[count - 1]);
    return count;
}

size_t mp_sources_at(struct mp_sources *sources, uint64_t address, struct mp_source *found,
                     size_t capacity)
{
    const struct mp_code_range *range = mp_code_ranges_find(&sources->units.ranges, address);
    if (!range || capacity == 0)
        return 0;
    Dwarf_Die *unit = &sources->units.entries.items[range->item];
    struct index *functions = &sources->functions[range->item];
    if (!functions->is_made)
        index_functions(functions, unit);
    range = mp_code_ranges_find(&functions->ranges, address);
    if (!range) {
        found[0] = (struct mp_source){0};
        locate_address(unit, address, &found[0]);
        return 1;
    }
    size_t count = descend(unit, functions->entries.items[range->item], address, found, capacity);
    for (size_t i = 0; i < count / 2; i++) {
        struct mp_source outer = found[i];
        found[i] = found[count - 1 - i];
        found[count - 1 - i] = outer;
    }
    return count;
}
