/* The runner's child processes. Linux forks them, and Windows starts this program again. */
#ifndef MILLPOND_TESTS_PROCESS_H
#define MILLPOND_TESTS_PROCESS_H

#include <stddef.h>
#include <sys/types.h>

typedef void (*process_body)(const void *argument);

/* Zeroed memory that all later children share, or NULL. Each process asks once, as it starts. */
void *process_share(size_t bytes);

/*
 * Has a child call `enter(body, argument)`, which must not return. Returns -1 on failure.
 *
 * On Windows the child inherits only the variables and the folder. There the argument must be a
 * constant, or a local variable of at most 64 bytes that points to nothing else but constants.
 */
pid_t process_start(void (*enter)(process_body, const void *), process_body body,
                    const void *argument);

/* In a child that was started again, makes that call. Anywhere else it returns. */
void process_resume(void);

/* NULL if the child exited with 0, or else how it ended. */
const char *process_wait(pid_t child);

/* Kills this process after so long, as one that has hung. It replaces any earlier alarm. */
void process_set_alarm(unsigned seconds);

/* No handler runs and nothing is flushed. */
void process_kill_self(void);

#endif
