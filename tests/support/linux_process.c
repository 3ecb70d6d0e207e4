#include "support/process.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void *process_share(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

pid_t process_start(void (*enter)(process_body, const void *), process_body body,
                    const void *argument)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    /* cmocka's handlers would jump into the child's copy of the test run. */
    static const int caught[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
        signal(caught[i], SIG_DFL);
    enter(body, argument);
    return -1;
}

/* A forked child needs no help. */
void process_resume(void)
{
}

const char *process_wait(pid_t child)
{
    int status = 0;
    if (waitpid(child, &status, 0) != child)
        return "was lost";
    if (WIFSIGNALED(status))
        return WTERMSIG(status) == SIGALRM ? "hung" : strsignal(WTERMSIG(status));
    return WEXITSTATUS(status) == 0 ? NULL : "failed";
}

void process_set_alarm(unsigned seconds)
{
    alarm(seconds);
}

void process_kill_self(void)
{
    raise(SIGKILL);
}
