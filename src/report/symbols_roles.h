/* Whose code a module or a function is, and so how much it tells of why a call was made. */
#ifndef MILLPOND_REPORT_SYMBOLS_ROLES_H
#define MILLPOND_REPORT_SYMBOLS_ROLES_H

#include "report/symbols.h"

/* Each tells more than those before it. */
enum mp_role {
    /* The driver, the runtime, nvcc's stubs and Millpond. */
    MP_ROLE_CUDA,
    /* The C and C++ libraries, and interpreters. */
    MP_ROLE_SYSTEM,
    /* Code without a name, in a library. */
    MP_ROLE_NAMELESS,
    /* Allocators, dispatchers and templates, which all calls pass through. */
    MP_ROLE_PLUMBING,
    /* An operator that only makes room, mostly for another's result. */
    MP_ROLE_STORAGE,
    MP_ROLE_LIBRARY,
    MP_ROLE_OPERATOR,
    MP_ROLE_OWN
};

struct mp_owner {
    enum mp_role role;
    /* Or "". */
    const char *framework;
};

/* The role is MP_ROLE_CUDA, _SYSTEM, _LIBRARY or _OWN. */
struct mp_owner mp_owner_of_module(const char *path);

/* For a place that has a name. */
struct mp_owner mp_owner_of_place(const struct mp_place *place, struct mp_owner module);

/* Whether `caller` is the host's stand-in for the kernel that `stub` launches. */
bool mp_is_kernel_of_stub(const char *caller, const char *stub);

#endif
