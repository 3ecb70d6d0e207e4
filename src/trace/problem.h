/* Why a command's work stopped and, if it was reading a trace, at which line. */
#ifndef MILLPOND_TRACE_PROBLEM_H
#define MILLPOND_TRACE_PROBLEM_H

#include "os/compiler.h"

#include <stdbool.h>

struct mp_problem {
    /* Counts from 1; 0 if no line is to blame. */
    uint32_t line;
    /* Empty while all is well. */
    char cause[1024];
};

/* Formats the cause. Returns false, so that a failing function can return its result. */
MP_COLD MP_PRINTF(3, 4) bool mp_problem_set(struct mp_problem *problem, uint32_t line,
                                            const char *format, ...);

MP_COLD bool mp_problem_set_no_memory(struct mp_problem *problem);

static inline bool mp_problem_is_set(const struct mp_problem *problem)
{
    return problem->cause[0] != '\0';
}

#endif
