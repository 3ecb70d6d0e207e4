#include "report.h"

#include "control.h"
#include "system.h"
#include "thread.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    PRINTED_VIOLATIONS = 8
};

static const char *const live_names[LIVE_KINDS] = {
    "events", "streams", "contexts", "pages", "mappings", "reservations", "allocations", "pinned"};
static _Atomic int64_t live_counts[LIVE_KINDS];

static _Atomic uint64_t violations;

/* Guards `latest`. It is held across a fork, because a child has violations to report. */
static pthread_mutex_t text_lock = PTHREAD_MUTEX_INITIALIZER;
static char latest[VIOLATION_TEXT_BYTES];

static void lock_text(void)
{
    pthread_mutex_lock(&text_lock);
}

static void unlock_text(void)
{
    pthread_mutex_unlock(&text_lock);
}

__attribute__((constructor)) static void guard_forks(void)
{
    if (!system_on_fork(lock_text, unlock_text, unlock_text))
        give_up("fork handlers");
}

void violation(const char *format, ...)
{
    char text[VIOLATION_TEXT_BYTES] = "";
    size_t prefix = (size_t)snprintf(text, sizeof text, "%s: ", this_thread()->call);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + prefix, sizeof text - prefix, format, arguments);
    va_end(arguments);

    lock_text();
    memcpy(latest, text, sizeof latest);
    unlock_text();
    uint64_t earlier = BUMP(violations, 1);
    if (earlier < PRINTED_VIOLATIONS)
        fprintf(stderr, "millpond emulator: %s\n", text);
    if (earlier == PRINTED_VIOLATIONS)
        fputs("millpond emulator: further violations are only counted\n", stderr);
}

void report_bad_handle(const char *kind, uint64_t handle)
{
    if (handle != 0)
        violation("%s %#" PRIx64 " is destroyed, or never existed", kind, handle);
}

void live_add(enum live_kind kind, int step)
{
    BUMP(live_counts[kind], step);
}

uint64_t millpond_emulator_violations(void)
{
    return PEEK(violations);
}

const char *millpond_emulator_last_violation(void)
{
    char *text = this_thread()->violation;
    lock_text();
    memcpy(text, latest, sizeof latest);
    unlock_text();
    return text;
}

uint64_t millpond_emulator_live(const char *kind)
{
    for (size_t i = 0; kind && i < LIVE_KINDS; i++) {
        if (strcmp(kind, live_names[i]) == 0)
            return (uint64_t)PEEK(live_counts[i]);
    }
    this_thread()->call = __func__;
    violation("there is no kind \"%s\"", kind ? kind : "");
    return 0;
}
