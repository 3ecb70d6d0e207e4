/*
 * The program stays in the wrapper's process group, so the terminal treats it as it would alone.
 * The wrapper blocks every signal before it forks and takes them one at a time, so none is lost
 * and it needs no handler.
 */
#include "cli/child.h"

#include "os/os.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A shell reports death by signal N as this plus N. */
#define SIGNAL_STATUS_BASE 128
#define NANOSECONDS_PER_SECOND 1000000000U

static enum mp_exit fail_to_execute(const char *name, int error, struct mp_problem *problem)
{
    mp_problem_set(problem, 0, "cannot run %s: %s", name, strerror(error));
    return error == ENOENT ? MP_EXIT_NOT_FOUND : MP_EXIT_CANNOT_EXECUTE;
}

static enum mp_exit fail_to_start(struct mp_problem *problem)
{
    mp_problem_set(problem, 0, "cannot start a process: %s", strerror(errno));
    return MP_EXIT_WRAPPER_FAILED;
}

enum mp_exit mp_child_become(char **program, struct mp_problem *problem)
{
    execvp(program[0], program);
    return fail_to_execute(program[0], errno, problem);
}

/* Were SIGCHLD left ignored, the kernel would discard the program's status. */
static void take_over_signals(struct mp_child *child)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &child->mask);
    struct sigaction by_default = {.sa_handler = SIG_DFL};
    sigaction(SIGCHLD, &by_default, &child->on_child);
}

static pid_t start(struct mp_child *child, int *exec_error)
{
    take_over_signals(child);
    pid_t wrapper = getpid();
    pid_t pid = fork();
    if (pid != 0)
        return pid;

    /* SIGKILL cannot be passed on. The wrapper may have died before this call. */
    if (child->patience == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (child->patience == 0 && getppid() != wrapper)
        _exit(MP_EXIT_WRAPPER_FAILED);
    sigaction(SIGCHLD, &child->on_child, NULL);
    sigprocmask(SIG_SETMASK, &child->mask, NULL);
    execvp(child->program[0], child->program);
    *exec_error = errno;
    _exit(MP_EXIT_CANNOT_EXECUTE);
}

/* When the program closes a pipe, the other end must see it closed. */
static void close_all_but_errors_and(int kept)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && file != STDERR_FILENO && file != kept &&
            file != dirfd(folder))
            close(file);
    }
    closedir(folder);
}

static bool is_stop_request(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* The terminal signals the whole group, except that a hang-up goes to the session's leader. */
static bool came_from_terminal_to_group(const siginfo_t *signal)
{
    int number = signal->si_signo;
    if (signal->si_code != SI_KERNEL)
        return false;
    if (number == SIGHUP || number == SIGCONT)
        return getsid(0) != getpid();
    return number == SIGINT || number == SIGQUIT || number == SIGWINCH || is_stop_request(number);
}

static void pass_on(const siginfo_t *signal, pid_t child)
{
    bool is_from_process = signal->si_code <= SI_USER;
    if (signal->si_signo == SIGCHLD || came_from_terminal_to_group(signal) ||
        (is_from_process && signal->si_pid == child))
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(child, signal->si_signo, signal->si_value);
    else
        kill(child, signal->si_signo);
}

static void take_default_action(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    struct sigaction by_default = {.sa_handler = SIG_DFL};
    sigaction(number, &by_default, NULL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

/* Returns its number, or 0 once the deadline has passed. */
static int take_signal(uint64_t deadline, siginfo_t *signal)
{
    sigset_t all;
    sigfillset(&all);
    for (uint64_t time = mp_os_nanoseconds(); time < deadline; time = mp_os_nanoseconds()) {
        struct timespec left = {.tv_sec = (time_t)((deadline - time) / NANOSECONDS_PER_SECOND),
                                .tv_nsec = (long)((deadline - time) % NANOSECONDS_PER_SECOND)};
        int number = sigtimedwait(&all, signal, deadline == UINT64_MAX ? NULL : &left);
        if (number > 0)
            return number;
    }
    return 0;
}

/*
 * The wrapper stops once it has been asked to and the program has stopped. The program may refuse,
 * and whoever stops only the program will continue only the program.
 */
static void wait_for(struct mp_child *child)
{
    uint64_t deadline = child->patience > 0 ? mp_os_nanoseconds() + child->patience : UINT64_MAX;
    int stop_request = 0;
    bool is_stopped = false;
    child->is_running = true;
    while (child->is_running) {
        siginfo_t signal;
        int number = take_signal(deadline, &signal);
        if (number == 0)
            return;
        pass_on(&signal, child->pid);
        if (is_stop_request(number))
            stop_request = number;
        else if (number == SIGCONT)
            stop_request = 0;

        int status = 0;
        if (waitpid(child->pid, &status, WNOHANG | WUNTRACED | WCONTINUED) == child->pid) {
            child->is_running = !WIFEXITED(status) && !WIFSIGNALED(status);
            child->ending = status;
            is_stopped = WIFSTOPPED(status);
        }
        if (stop_request && is_stopped) {
            take_default_action(stop_request);
            stop_request = 0;
        }
    }
}

enum mp_exit mp_child_run(struct mp_child *child, struct mp_problem *problem)
{
    int *exec_error =
        mmap(NULL, sizeof *exec_error, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (exec_error == MAP_FAILED)
        return fail_to_start(problem);
    child->pid = start(child, exec_error);
    enum mp_exit status = child->pid < 0 ? fail_to_start(problem) : MP_EXIT_OK;
    if (child->pid > 0) {
        close_all_but_errors_and(child->keeps_output ? STDOUT_FILENO : STDERR_FILENO);
        wait_for(child);
    }
    if (*exec_error != 0)
        status = fail_to_execute(child->program[0], *exec_error, problem);
    munmap(exec_error, sizeof *exec_error);
    return status;
}

void mp_child_allow_interruption(const struct mp_child *child)
{
    static const int requests[] = {SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
    sigset_t allowed;
    sigemptyset(&allowed);
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        if (!sigismember(&child->mask, requests[i]))
            sigaddset(&allowed, requests[i]);
    }
    while (sigtimedwait(&allowed, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_UNBLOCK, &allowed, NULL);
}

bool mp_child_is_still_running(struct mp_child *child)
{
    if (child->is_running && waitpid(child->pid, &child->ending, WNOHANG) == child->pid)
        child->is_running = false;
    return child->is_running;
}

enum mp_exit mp_child_end_alike(int ending)
{
    if (WIFEXITED(ending))
        return (enum mp_exit)WEXITSTATUS(ending);
    /* The wrapper's core file would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    take_default_action(WTERMSIG(ending));
    /* The first process of a container cannot kill itself. */
    return (enum mp_exit)(SIGNAL_STATUS_BASE + WTERMSIG(ending));
}
