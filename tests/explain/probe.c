/* The program that the tests record. Its first argument names what it does. */
#include "driver/driver.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define SERVER_POLLS 3000

static void require(bool condition)
{
    if (!condition)
        exit(99);
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

__attribute__((noinline)) static void load_weights(void)
{
    CUcontext context = NULL;
    CUdeviceptr weights = 0;
    require(mp_driver_open(NULL) == MILLPOND_OK && mp_cuda.primary_retain(&context, 0) == 0 &&
            mp_cuda.context_push(context) == 0 && mp_cuda.mem_alloc(&weights, 64 * MIB) == 0);
}

__attribute__((noinline)) static void process_frame(void)
{
    CUdeviceptr frame = 0;
    require(mp_cuda.mem_alloc(&frame, 8 * MIB) == 0 && mp_cuda.mem_free(frame) == 0);
}

/* STATUS: holds 72 MiB at its peak, and never frees 64 of them. */
static int work(char **arguments)
{
    load_weights();
    for (int i = 0; i < 3; i++)
        process_frame();
    return number(arguments[0]);
}

/* SIGNAL: sends it to its whole group if it is negative, as a terminal would. */
static int die(char **arguments)
{
    work(arguments);
    int signal = number(arguments[0]);
    return signal < 0 ? kill(0, -signal) : raise(signal);
}

/* COUNT: works in that many processes, as a launcher would have it. */
static int launch(char **arguments)
{
    for (int rank = 0; rank < number(arguments[0]); rank++) {
        char text[16];
        snprintf(text, sizeof text, "%d", rank);
        setenv("RANK", text, 1);
        pid_t child = fork();
        if (child == 0)
            _exit(execl("/proc/self/exe", "probe", "work", "0", NULL));
        int ending = 0;
        require(child > 0 && waitpid(child, &ending, 0) == child && ending == 0);
    }
    return 0;
}

/* FILE FILE: works until the first exists, or for half a minute, and then makes it the second. */
static int serve(char **arguments)
{
    load_weights();
    for (int i = 0; i < SERVER_POLLS && access(arguments[0], F_OK) != 0; i++) {
        process_frame();
        usleep(10000);
    }
    process_frame();
    return rename(arguments[0], arguments[1]);
}

/* NAME...: prints each variable on a line, without starting CUDA. */
static int print_variables(char **arguments)
{
    for (; *arguments; arguments++) {
        const char *value = getenv(*arguments);
        puts(value ? value : "unset");
    }
    return 0;
}

int main(int argument_count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(char **arguments);
    } modes[] = {
        {"work", work},
        {"die", die},
        {"launch", launch},
        {"serve", serve},
        {"print", print_variables},
    };
    for (size_t i = 0; argument_count > 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(arguments[1], modes[i].name) == 0)
            return modes[i].run(arguments + 2);
    }
    return 2;
}
