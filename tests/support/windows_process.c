/*
 * A child gets its parent's command line, and its orders in a variable. The tests are linked to a
 * fixed address, so pointers to functions and constants mean the same in both.
 */
#include "support/process.h"

#include "support/windows_start.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define ORDERS_VARIABLE "MILLPOND_TEST_ORDERS"
#define HUNG 142
#define KILLED 137

static struct {
    HANDLE shared;
    void (*enter)(process_body, const void *);
    process_body body;
    const void *argument;
    /* An argument on the parent's stack comes as a copy. */
    BOOL is_copied;
    _Alignas(max_align_t) char copy[64];
} orders;

static void read_orders(void)
{
    char digits[2 * sizeof orders + 1];
    if (GetEnvironmentVariableA(ORDERS_VARIABLE, digits, sizeof digits) != 2 * sizeof orders)
        return;
    for (size_t i = 0; i < sizeof orders; i++) {
        char pair[] = {digits[2 * i], digits[2 * i + 1], '\0'};
        ((unsigned char *)&orders)[i] = (unsigned char)strtoul(pair, NULL, 16);
    }
}

void *process_share(size_t bytes)
{
    read_orders();
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    if (!orders.shared)
        orders.shared = CreateFileMappingA(INVALID_HANDLE_VALUE, &inherited, PAGE_READWRITE, 0,
                                           (DWORD)bytes, NULL);
    return MapViewOfFile(orders.shared, FILE_MAP_WRITE, 0, 0, bytes);
}

static BOOL is_on_stack(const void *pointer)
{
    ULONG_PTR low = 0;
    ULONG_PTR high = 0;
    GetCurrentThreadStackLimits(&low, &high);
    return (ULONG_PTR)pointer >= low && (ULONG_PTR)pointer < high;
}

static BOOL write_orders(void (*enter)(process_body, const void *), process_body body,
                         const void *argument)
{
    __typeof__(orders) given = orders;
    given.enter = enter;
    given.body = body;
    given.argument = argument;
    given.is_copied = is_on_stack(argument);
    if (given.is_copied)
        memcpy(given.copy, argument, sizeof given.copy);
    char digits[2 * sizeof given + 1];
    for (size_t i = 0; i < sizeof given; i++)
        snprintf(digits + 2 * i, 3, "%02x", ((const unsigned char *)&given)[i]);
    return SetEnvironmentVariableA(ORDERS_VARIABLE, digits);
}

/* The child's handle stays open, so that its number names no other process later. */
pid_t process_start(void (*enter)(process_body, const void *), process_body body,
                    const void *argument)
{
    char program[4096];
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    if (!write_orders(enter, body, argument) ||
        !GetModuleFileNameA(NULL, program, sizeof program) ||
        !start_program(program, GetCommandLineA(), &start, &child))
        return -1;
    CloseHandle(child.hThread);
    return child.dwProcessId;
}

void process_resume(void)
{
    if (orders.enter)
        orders.enter(orders.body, orders.is_copied ? orders.copy : orders.argument);
}

const char *process_wait(pid_t child)
{
    HANDLE process =
        OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, (DWORD)child);
    DWORD status = 0;
    if (!process || WaitForSingleObject(process, INFINITE) != WAIT_OBJECT_0 ||
        !GetExitCodeProcess(process, &status))
        return "was lost";
    CloseHandle(process);
    if (status == HUNG)
        return "hung";
    return status == 0 ? NULL : "failed";
}

static void CALLBACK ring(void *context, BOOLEAN is_due)
{
    (void)context, (void)is_due;
    TerminateProcess(GetCurrentProcess(), HUNG);
}

void process_set_alarm(unsigned seconds)
{
    static HANDLE timer;
    if (timer)
        DeleteTimerQueueTimer(NULL, timer, NULL);
    timer = NULL;
    if (seconds > 0)
        CreateTimerQueueTimer(&timer, NULL, ring, NULL, seconds * 1000, 0, WT_EXECUTEINTIMERTHREAD);
}

void process_kill_self(void)
{
    TerminateProcess(GetCurrentProcess(), KILLED);
}
