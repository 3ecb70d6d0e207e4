/* A recording whose stack 1 is a real one, printed by the subject. */
#ifndef MILLPOND_TESTS_SYMBOLS_SCENE_H
#define MILLPOND_TESTS_SYMBOLS_SCENE_H

#include "report/symbols.h"

#include <limits.h>

struct scene {
    struct mp_recording recording;
    /* Of the program's own call. */
    unsigned line;
    /* The module of the program. */
    struct mp_module *program;
    struct mp_symbols *symbols;

    char lines[MP_MOST_FRAMES][PATH_MAX];
    struct mp_module modules[MP_MOST_FRAMES + 1];
    uint64_t frames[MP_MOST_FRAMES];
    struct mp_stack stacks[2];
};

/* There is one scene, which lasts until the next. */
struct scene *play(const char *program, const char *name);

/* Opens the scene's symbols anew. */
const struct mp_origin *origin_of(struct scene *scene);

#endif
