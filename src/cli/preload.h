/* Puts the drop-in between the driver and the programs that this process starts. */
#ifndef MILLPOND_CLI_PRELOAD_H
#define MILLPOND_CLI_PRELOAD_H

#include "cli/path.h"
#include "trace/problem.h"

/* Why the drop-in may have seen nothing. */
#define MP_WAYS_AROUND                                                                             \
    "the program bypassed Millpond (a static executable, a driver opened by its absolute path, a " \
    "cleared environment)"

struct mp_preload {
    /* The real driver. */
    struct mp_path driver;
    /* What an enclosing run preloads, or empty. */
    struct mp_path enclosing_link;
    /* The folder of links, once mp_preload_apply has succeeded. */
    struct mp_path folder;
};

/* Fails, in the loader's words, if there is no driver. Does not initialise CUDA. */
bool mp_preload_find_driver(struct mp_preload *preload, struct mp_problem *problem);

/* Makes the links and changes this process's environment. */
bool mp_preload_apply(struct mp_preload *preload, struct mp_problem *problem);

/* Unsets the variables by which an enclosing run told the drop-in how to allocate and copy. */
void mp_preload_forget_options(void);

#endif
