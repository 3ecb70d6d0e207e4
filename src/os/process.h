/* What a recording needs to know of this process, and the file that it is written to. */
#ifndef MILLPOND_OS_PROCESS_H
#define MILLPOND_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint32_t mp_os_process_id(void);
uint32_t mp_os_thread_id(void);

/* Nanoseconds since 1970. */
uint64_t mp_os_calendar_time(void);

/* Each leaves as much as fits, or "". The arguments of a command are parted by spaces. */
void mp_os_host_name(char *text, size_t capacity);
void mp_os_command_of(uint32_t pid, char *text, size_t capacity);

/* The calling thread's return addresses, innermost first. Returns how many. */
size_t mp_os_backtrace(void **addresses, size_t capacity);

struct mp_os_module {
    /* What the loader has added to the addresses in its file. */
    uint64_t bias;
    char path[4096];
    char build_id[132];
};

/* The executable or library that holds an address; or with 0, the executable. */
bool mp_os_module_at(uint64_t address, struct mp_os_module *module);

/*
 * Names the call that returns to `address`: by function and line if that can be found out, or else
 * by module and offset. It may take seconds.
 */
void mp_os_name_call(const void *address, char *text, size_t capacity);

/* How many modules have been unloaded. Until that changes, an address stays in one module. */
uint64_t mp_os_unload_count(void);

/* A number for the module at an address, and its bias; or 0. It is much quicker. */
uint64_t mp_os_module_mark(uint64_t address, uint64_t *bias);

/* A loaded library whose file name starts so. Linux only. */
bool mp_os_module_named(const char *start, struct mp_os_module *module);

/* A file that grows at its end, which this process has to itself. */
struct mp_os_log {
    int descriptor;
    uint64_t room_bytes;
};

/*
 * Opens or creates it, and reads up to *bytes of its start. Returns 0, EEXIST if another process
 * has it, or another errno. It is not changed before mp_os_log_clear.
 */
int mp_os_log_open(struct mp_os_log *log, const char *path, void *start, size_t *bytes);
int mp_os_log_clear(struct mp_os_log *log);

/*
 * What it has taken outlives the process, however that ends. After a failure, a part may be there.
 */
bool mp_os_log_append(struct mp_os_log *log, const void *data, size_t bytes);
void mp_os_log_close(struct mp_os_log *log);

#endif
