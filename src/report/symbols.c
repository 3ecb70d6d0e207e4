/*
 * A module is opened when a frame in it is first needed, and each distinct frame is resolved once.
 * A stack's origin is the innermost of its places with the most telling role.
 */
#include "report/symbols.h"

#include "os/libc.h"
#include "report/symbols_file.h"
#include "report/symbols_names.h"
#include "report/symbols_roles.h"
#include "trace/array.h"
#include "trace/map.h"

#include <inttypes.h>
#include <stdio.h>

/* Thrust inlines about twenty deep. */
#define MOST_INLINED 64
#define MOST_STEPS 512
/* The most that a file's name has. A recording may claim more, and each frame would copy it. */
#define LONGEST_MODULE_NAME 255
/* Each costs a descriptor and its symbol table. Frames in further files get no names. */
#define MOST_FILES 512

struct module {
    const char *name;
    struct mp_owner owner;
    bool was_sought;
    struct mp_code_file *file;
};

/* Several modules may share one. */
struct open_file {
    const struct mp_module *recorded;
    struct mp_code_file *file;
};

/* A function, inlined or not, on the way to a call. */
struct step {
    struct mp_place place;
    struct mp_owner owner;
    const struct module *module;
    bool has_name;
};

struct frame {
    size_t count;
    struct step steps[];
};

struct mp_symbols {
    const struct mp_recording *recording;
    /* Indexed as the recording's modules, stacks and texts are. All zero is not yet resolved. */
    struct module *modules;
    struct mp_origin *origins;
    const char **kernel_names;
    /* From a frame to the address of its struct frame. */
    struct mp_map frames;
    /* The sorted names of the kernels that ran, or NULL until they are needed. */
    const char **kernels;
    size_t kernel_count;
    /* Texts and frames, to be freed. */
    MP_ARRAY(void *) owned;
    const char *missing;
    struct open_file files[MOST_FILES];
    size_t file_count;
};

static const struct mp_origin unknown = {{"unknown", "", 0, ""}, "", ""};

struct mp_symbols *mp_symbols_open(const struct mp_recording *recording)
{
    struct mp_symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols)
        return NULL;
    symbols->recording = recording;
    symbols->modules = calloc(recording->modules.count + 1, sizeof *symbols->modules);
    symbols->origins = calloc(recording->stacks.count + 1, sizeof *symbols->origins);
    symbols->kernel_names = calloc(recording->texts.count + 1, sizeof *symbols->kernel_names);
    if (symbols->modules && symbols->origins && symbols->kernel_names)
        return symbols;
    mp_symbols_close(symbols);
    return NULL;
}

void mp_symbols_close(struct mp_symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->file_count; i++)
        mp_code_file_close(symbols->files[i].file);
    for (size_t i = 0; i < symbols->owned.count; i++)
        free(symbols->owned.items[i]);
    mp_map_release(&symbols->frames);
    free(symbols->kernels);
    free(symbols->owned.items);
    free(symbols->modules);
    free(symbols->origins);
    free(symbols->kernel_names);
    free(symbols);
}

/* Takes memory from the heap, or NULL. Returns it, or NULL if it had to be freed at once. */
static void *own(struct mp_symbols *symbols, void *memory)
{
    if (MP_ARRAY_APPEND(symbols->owned, memory))
        return memory;
    free(memory);
    return NULL;
}

static const char *adopt(struct mp_symbols *symbols, char *text, const char *otherwise)
{
    const char *owned = own(symbols, text);
    return owned ? owned : otherwise;
}

const char *mp_kernel_name(struct mp_symbols *symbols, uint32_t text)
{
    if (text >= symbols->recording->texts.count)
        return "";
    const char *symbol = symbols->recording->texts.items[text];
    if (!symbols->kernel_names[text])
        symbols->kernel_names[text] = adopt(symbols, mp_short_name(symbol), symbol);
    return symbols->kernel_names[text];
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void list_kernels(struct mp_symbols *symbols)
{
    const struct mp_recording *recording = symbols->recording;
    const char **names = calloc(recording->texts.count + 1, sizeof *names);
    if (!names)
        return;
    for (size_t i = 0; i < recording->work.count; i++) {
        const struct mp_recorded_work *work = &recording->work.items[i];
        if (work->kind == MP_WORK_KERNEL)
            names[work->name] = mp_kernel_name(symbols, work->name);
    }
    for (size_t i = 0; i < recording->texts.count; i++) {
        if (names[i])
            names[symbols->kernel_count++] = names[i];
    }
    qsort(names, symbols->kernel_count, sizeof *names, compare_names);
    symbols->kernels = names;
}

/* The host's stand-in for a kernel has the kernel's name. */
static bool is_kernel(struct mp_symbols *symbols, const char *function)
{
    if (!symbols->kernels)
        list_kernels(symbols);
    return symbols->kernels && bsearch(&function, symbols->kernels, symbols->kernel_count,
                                       sizeof *symbols->kernels, compare_names);
}

static struct module *module_of(struct mp_symbols *symbols, uint64_t frame)
{
    size_t index = (size_t)(frame >> MP_FRAME_ADDRESS_BITS);
    if (index == 0 || index >= symbols->recording->modules.count) {
        /* Code that was made at run time. */
        symbols->modules[0] = (struct module){"", {MP_ROLE_SYSTEM, ""}, true, NULL};
        return &symbols->modules[0];
    }
    struct module *module = &symbols->modules[index];
    if (!module->name) {
        const char *path = symbols->recording->modules.items[index].path;
        const char *slash = strrchr(path, '/');
        module->name = slash ? slash + 1 : path;
        module->owner = mp_owner_of_module(path);
    }
    return module;
}

static bool is_same_code(const struct mp_module *a, const struct mp_module *b)
{
    return strcasecmp(a->build_id, b->build_id) == 0 &&
           (*a->build_id || strcmp(a->path, b->path) == 0);
}

/* A few bytes of a recording can name a large library once more, so none is read twice. */
static struct mp_code_file *open_once(struct mp_symbols *symbols, const struct mp_module *recorded)
{
    for (size_t i = 0; i < symbols->file_count; i++) {
        if (is_same_code(symbols->files[i].recorded, recorded))
            return symbols->files[i].file;
    }
    if (symbols->file_count == MOST_FILES)
        return NULL;
    struct mp_code_file *file = mp_code_file_open(recorded, symbols->recording->calendar_time);
    if (file)
        symbols->files[symbols->file_count++] = (struct open_file){recorded, file};
    return file;
}

static void seek_file(struct mp_symbols *symbols, struct module *module)
{
    if (module->was_sought)
        return;
    const struct mp_module *recorded =
        &symbols->recording->modules.items[module - symbols->modules];
    module->was_sought = true;
    module->file = open_once(symbols, recorded);
    if (!module->file && !symbols->missing && module->owner.role >= MP_ROLE_LIBRARY)
        symbols->missing = recorded->path;
}

static struct step make_step(struct mp_symbols *symbols, const struct module *module,
                             uint64_t address, const struct mp_source *source)
{
    struct step step = {{"", "", 0, module->name}, module->owner, module, false};
    if (source->file) {
        step.place.file = source->file;
        step.place.line = source->line;
    }
    step.has_name = source->symbol && *source->symbol;
    if (step.has_name) {
        step.place.function = adopt(symbols, mp_short_name(source->symbol), source->symbol);
        step.owner = mp_owner_of_place(&step.place, module->owner);
        if (is_kernel(symbols, step.place.function))
            step.owner.role = MP_ROLE_CUDA;
        return step;
    }
    char text[LONGEST_MODULE_NAME + sizeof "+0x" + 2 * sizeof address];
    snprintf(text, sizeof text, "%.*s%s0x%" PRIx64, LONGEST_MODULE_NAME, module->name,
             *module->name ? "+" : "", address);
    step.place.function = adopt(symbols, strdup(text), unknown.place.function);
    if (step.owner.role == MP_ROLE_LIBRARY)
        step.owner.role = MP_ROLE_NAMELESS;
    return step;
}

/* NULL if memory has run out. */
static const struct frame *resolve(struct mp_symbols *symbols, uint64_t frame)
{
    uint64_t known = mp_map_get(&symbols->frames, frame);
    if (known)
        return (const struct frame *)(uintptr_t)known;
    struct module *module = module_of(symbols, frame);
    seek_file(symbols, module);
    uint64_t address = frame & (((uint64_t)1 << MP_FRAME_ADDRESS_BITS) - 1);
    struct mp_source sources[MOST_INLINED] = {{0}};
    /* A return address may belong to the next line, or to the next function. */
    size_t count =
        module->file ? mp_code_file_look_up(module->file, address - 1, sources, MOST_INLINED) : 1;
    struct frame *resolved =
        own(symbols, malloc(sizeof *resolved + count * sizeof *resolved->steps));
    if (!resolved)
        return NULL;
    resolved->count = count;
    for (size_t i = 0; i < count; i++)
        resolved->steps[i] = make_step(symbols, module, address, &sources[i]);
    return mp_map_set(&symbols->frames, frame, (uintptr_t)resolved) ? resolved : NULL;
}

static struct mp_stack stack_of(const struct mp_symbols *symbols, uint32_t stack)
{
    const struct mp_recording *recording = symbols->recording;
    return stack < recording->stacks.count ? recording->stacks.items[stack] : (struct mp_stack){0};
}

size_t mp_places_of(struct mp_symbols *symbols, uint32_t stack, struct mp_place *places,
                    size_t capacity)
{
    struct mp_stack frames = stack_of(symbols, stack);
    size_t count = 0;
    for (size_t i = 0; i < frames.count && count < capacity; i++) {
        const struct frame *frame =
            resolve(symbols, symbols->recording->frames.items[frames.first + i]);
        for (size_t j = 0; frame && j < frame->count && count < capacity; j++)
            places[count++] = frame->steps[j].place;
    }
    return count;
}

/* Leaves out the modules that are never an origin, so that their files need not be read. */
static size_t gather_steps(struct mp_symbols *symbols, struct mp_stack frames, struct step *steps)
{
    size_t count = 0;
    for (size_t i = 0; i < frames.count; i++) {
        uint64_t address = symbols->recording->frames.items[frames.first + i];
        if (module_of(symbols, address)->owner.role < MP_ROLE_LIBRARY)
            continue;
        const struct frame *frame = resolve(symbols, address);
        for (size_t j = 0; frame && j < frame->count && count < MOST_STEPS; j++)
            steps[count++] = frame->steps[j];
    }
    return count;
}

static bool is_millpond(const struct step *step, const char *prefix)
{
    return step->has_name && mp_code_file_has_millpond(step->module->file) &&
           strncmp(step->place.function, prefix, strlen(prefix)) == 0;
}

/* Its local functions may have any name, and a public one may have left by a tail call. */
static void mark_static_millpond(struct step *steps, size_t count)
{
    size_t end = 0;
    for (size_t i = 0; i < count && steps[i].module == steps[0].module; i++) {
        bool is_public = is_millpond(&steps[i], "millpond_");
        if (is_public || is_millpond(&steps[i], "mp_"))
            end = i + 1;
        if (is_public)
            break;
    }
    for (size_t i = 0; i < end; i++)
        steps[i].owner.role = MP_ROLE_CUDA;
}

/* These are known only by their neighbours. */
static void mark_static_runtime(struct step *steps, size_t count)
{
    for (size_t i = count; i-- > 1;)
        if (!steps[i - 1].has_name && steps[i - 1].module == steps[i].module &&
            steps[i].owner.role == MP_ROLE_CUDA)
            steps[i - 1].owner.role = MP_ROLE_CUDA;
    for (size_t i = 1; i < count; i++)
        if (mp_is_kernel_of_stub(steps[i].place.function, steps[i - 1].place.function))
            steps[i].owner.role = MP_ROLE_CUDA;
}

static struct mp_origin choose_origin(const struct step *steps, size_t count)
{
    struct mp_origin origin = unknown;
    const struct step *best = &steps[0];
    for (const struct step *step = steps; step < steps + count; step++) {
        if (step->owner.role > best->owner.role)
            best = step;
        if (!*origin.library && step->owner.role != MP_ROLE_CUDA)
            origin.library = step->module->name;
        if (!*origin.framework)
            origin.framework = step->owner.framework;
    }
    origin.place = best->place;
    return origin;
}

/* For a stack that lies wholly in CUDA and the system, such as an interpreter's own call. */
static struct mp_origin last_resort(struct mp_symbols *symbols, struct mp_stack frames)
{
    struct mp_origin origin = unknown;
    for (size_t i = 0; i < frames.count; i++) {
        uint64_t address = symbols->recording->frames.items[frames.first + i];
        if (module_of(symbols, address)->owner.role == MP_ROLE_CUDA && i + 1 < frames.count)
            continue;
        const struct frame *frame = resolve(symbols, address);
        if (frame)
            origin.place = frame->steps[0].place;
        origin.library = origin.place.module;
        break;
    }
    return origin;
}

const struct mp_origin *mp_origin_of(struct mp_symbols *symbols, uint32_t stack)
{
    struct mp_stack frames = stack_of(symbols, stack);
    if (frames.count == 0)
        return &unknown;
    struct mp_origin *origin = &symbols->origins[stack];
    if (origin->library)
        return origin;
    struct step steps[MOST_STEPS];
    size_t count = gather_steps(symbols, frames, steps);
    mark_static_millpond(steps, count);
    mark_static_runtime(steps, count);
    *origin = count > 0 ? choose_origin(steps, count) : last_resort(symbols, frames);
    return origin;
}

const char *mp_symbols_missing(const struct mp_symbols *symbols)
{
    return symbols->missing;
}
