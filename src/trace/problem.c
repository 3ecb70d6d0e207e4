#include "trace/problem.h"

#include <stdarg.h>
#include <stdio.h>

bool mp_problem_set(struct mp_problem *problem, uint32_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(problem->cause, sizeof problem->cause, format, arguments);
    va_end(arguments);
    problem->line = line;
    return false;
}

bool mp_problem_set_no_memory(struct mp_problem *problem)
{
    return mp_problem_set(problem, 0, "the input does not fit in host memory");
}
