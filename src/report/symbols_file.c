/*
 * Files are found here, not by libdwfl's standard callbacks, because those may ask a debuginfod
 * server. Its search for a symbol is linear, so the table is sorted here too.
 */
#include "report/symbols_file.h"

#include "report/symbols_dwarf.h"
#include "report/symbols_ranges.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define NANOSECONDS 1000000000

const char mp_code_file_excuse[] = "is gone or has changed since the recording";

struct mp_code_file {
    const struct mp_module *recorded;
    Dwfl *session;
    Dwfl_Module *module;
    /* Their items are indexes of the symbol table. */
    struct mp_code_ranges functions;
    bool has_millpond;
    /* NULL without debugging information. */
    struct mp_sources *sources;
    Dwarf_Addr source_bias;
};

/* A recording may name anything, and merely opening a pipe or a device can hang or act. */
static int open_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool has_build_id(Elf *elf, const char *expected)
{
    const void *bits = NULL;
    ssize_t found = dwelf_elf_gnu_build_id(elf, &bits);
    size_t length = found > 0 ? (size_t)found : 0;
    if (strlen(expected) != 2 * length)
        return false;
    for (size_t i = 0; i < length; i++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", ((const unsigned char *)bits)[i]);
        if (strncasecmp(digits, expected + 2 * i, 2) != 0)
            return false;
    }
    return true;
}

static int open_matching(const char *path, const char *build_id, struct stat *status)
{
    int descriptor = open_regular(path, status);
    if (descriptor < 0)
        return -1;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    bool matches = elf && elf_kind(elf) == ELF_K_ELF && has_build_id(elf, build_id);
    elf_end(elf);
    if (matches)
        return descriptor;
    close(descriptor);
    return -1;
}

/* The places where GDB looks. */
static int open_debug_file(const struct mp_module *module, const char *link, char path[PATH_MAX])
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
    const char *id = module->build_id;
    if (strlen(id) <= 2)
        return -1;
    struct stat status;
    snprintf(path, PATH_MAX, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2);
    int descriptor = open_matching(path, id, &status);
    const char *slash = strrchr(module->path, '/');
    int folder_length = slash ? (int)(slash + 1 - module->path) : 0;
    for (size_t i = 0; link && descriptor < 0 && i < sizeof places / sizeof *places; i++) {
        snprintf(path, PATH_MAX, "%s%.*s%s%s", places[i][0], folder_length, module->path,
                 places[i][1], link);
        if (strcmp(path, module->path) != 0)
            descriptor = open_matching(path, id, &status);
    }
    return descriptor;
}

static int find_debug_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum,
                           char **found_path)
{
    (void)name, (void)base, (void)path, (void)checksum;
    /* Once it has one, libdwfl is asking for the part that dwz shares. libdw finds that itself. */
    Dwarf_Addr bias = 0;
    dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
    if (bias != (Dwarf_Addr)-1)
        return -1;
    const struct mp_code_file *file = *context;
    char found[PATH_MAX];
    int descriptor = open_debug_file(file->recorded, link, found);
    if (descriptor >= 0)
        *found_path = strdup(found);
    return descriptor;
}

static void read_functions(struct mp_code_file *file)
{
    int count = dwfl_module_getsymtab(file->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start = 0;
        GElf_Word section = SHN_UNDEF;
        const char *name =
            dwfl_module_getsym_info(file->module, i, &symbol, &start, &section, NULL, NULL);
        if (!name || section == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        file->has_millpond |= strcmp(name, "millpond_malloc") == 0;
        mp_code_ranges_add(&file->functions,
                           (struct mp_code_range){start, start + symbol.st_size, (size_t)i});
    }
    mp_code_ranges_sort(&file->functions);
}

/* Without a build id, only its date can tell that a file has changed. */
static int open_unchanged(const struct mp_module *module, uint64_t calendar_time)
{
    struct stat status;
    int descriptor = open_matching(module->path, module->build_id, &status);
    if (descriptor < 0 || *module->build_id || calendar_time == 0 ||
        status.st_mtime <= (time_t)(calendar_time / NANOSECONDS))
        return descriptor;
    close(descriptor);
    return -1;
}

static bool attach(struct mp_code_file *file, uint64_t calendar_time)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    file->session = dwfl_begin(&callbacks);
    int descriptor = file->session ? open_unchanged(file->recorded, calendar_time) : -1;
    if (descriptor < 0)
        return false;
    file->module = dwfl_report_elf(file->session, "", file->recorded->path, descriptor, 0, true);
    if (!file->module) {
        close(descriptor);
        return false;
    }
    void **context = NULL;
    dwfl_module_info(file->module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = file;
    return dwfl_report_end(file->session, NULL, NULL) == 0;
}

struct mp_code_file *mp_code_file_open(const struct mp_module *module, uint64_t calendar_time)
{
    struct mp_code_file *file = calloc(1, sizeof *file);
    if (!file)
        return NULL;
    file->recorded = module;
    if (!attach(file, calendar_time)) {
        mp_code_file_close(file);
        return NULL;
    }
    read_functions(file);
    Dwarf *dwarf = dwfl_module_getdwarf(file->module, &file->source_bias);
    if (dwarf)
        file->sources = mp_sources_open(dwarf);
    return file;
}

void mp_code_file_close(struct mp_code_file *file)
{
    if (!file)
        return;
    mp_sources_close(file->sources);
    free(file->functions.items);
    dwfl_end(file->session);
    free(file);
}

size_t mp_code_file_look_up(struct mp_code_file *file, uint64_t address, struct mp_source *found,
                            size_t capacity)
{
    size_t count = 0;
    if (file->sources)
        count = mp_sources_at(file->sources, address - file->source_bias, found, capacity);
    if (count == 0)
        found[count++] = (struct mp_source){0};
    /* GCC describes a function that is local to its file without its scope. The table has that. */
    const struct mp_code_range *range = mp_code_ranges_find(&file->functions, address);
    GElf_Sym symbol;
    GElf_Addr start = 0;
    if (range)
        found[count - 1].symbol = dwfl_module_getsym_info(file->module, (int)range->item, &symbol,
                                                          &start, NULL, NULL, NULL);
    return count;
}

bool mp_code_file_has_millpond(const struct mp_code_file *file)
{
    return file->has_millpond;
}
