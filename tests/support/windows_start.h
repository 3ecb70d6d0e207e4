/* CreateProcess, for the runner's children and for the command. */
#ifndef MILLPOND_TESTS_WINDOWS_START_H
#define MILLPOND_TESTS_WINDOWS_START_H

#include <stdio.h>
#include <windows.h>

#define START_TRIES 3

/* Wine fails to make a process once in a while. None of the program has run by then. */
static inline BOOL start_program(const char *program, char *line, STARTUPINFOA *start,
                                 PROCESS_INFORMATION *child)
{
    for (int i = 0; i < START_TRIES; i++) {
        if (CreateProcessA(program, line, NULL, NULL, TRUE, 0, NULL, NULL, start, child))
            return TRUE;
        fprintf(stderr, "cannot start %s: error %lu\n", program, GetLastError());
    }
    return FALSE;
}

#endif
