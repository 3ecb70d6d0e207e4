#include "os/process.h"

#include "os/size.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A program that closes descriptors that are not its own would soon be given a low one again. */
#define HIGH_DESCRIPTOR 700

uint32_t mp_os_process_id(void)
{
    return (uint32_t)getpid();
}

uint32_t mp_os_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

uint64_t mp_os_calendar_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void mp_os_host_name(char *text, size_t capacity)
{
    if (gethostname(text, capacity) != 0)
        *text = '\0';
    text[capacity - 1] = '\0';
}

void mp_os_command_of(uint32_t pid, char *text, size_t capacity)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/cmdline", pid);
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, capacity - 1, file) : 0;
    if (file)
        fclose(file);
    for (size_t i = 0; i + 1 < length; i++) {
        if (!text[i])
            text[i] = ' ';
    }
    text[length] = '\0';
}

size_t mp_os_backtrace(void **addresses, size_t capacity)
{
    return (size_t)backtrace(addresses, (int)capacity);
}

static void read_build_id(const char *notes, size_t bytes, struct mp_os_module *module)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof note);
        size_t id_at = at + sizeof note + mp_round_up(note.n_namesz, 4);
        at = id_at + mp_round_up(note.n_descsz, 4);
        if (at > bytes || note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof "GNU" ||
            2 * (size_t)note.n_descsz >= sizeof module->build_id)
            continue;
        for (size_t i = 0; i < note.n_descsz; i++)
            snprintf(module->build_id + 2 * i, 3, "%02x", (unsigned char)notes[id_at + i]);
    }
}

struct search {
    uint64_t address;
    const char *name_start;
    struct mp_os_module *found;
};

static bool is_sought(const struct dl_phdr_info *loaded, const struct search *search)
{
    if (search->name_start) {
        const char *slash = strrchr(loaded->dlpi_name, '/');
        return slash && strncmp(slash + 1, search->name_start, strlen(search->name_start)) == 0;
    }
    bool holds = search->address == 0;
    for (const ElfW(Phdr) *part = loaded->dlpi_phdr; part < loaded->dlpi_phdr + loaded->dlpi_phnum;
         part++)
        holds |= part->p_type == PT_LOAD &&
                 search->address - (loaded->dlpi_addr + part->p_vaddr) < part->p_memsz;
    return holds;
}

static int visit(struct dl_phdr_info *loaded, size_t size, void *argument)
{
    (void)size;
    const struct search *search = argument;
    struct mp_os_module *module = search->found;
    if (!is_sought(loaded, search))
        return 0;
    module->bias = loaded->dlpi_addr;
    *module->build_id = '\0';
    if (!realpath(*loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe", module->path))
        snprintf(module->path, sizeof module->path, "%s", loaded->dlpi_name);
    for (const ElfW(Phdr) *part = loaded->dlpi_phdr; part < loaded->dlpi_phdr + loaded->dlpi_phnum;
         part++) {
        if (part->p_type == PT_NOTE)
            read_build_id((const char *)(loaded->dlpi_addr + part->p_vaddr), part->p_memsz, module);
    }
    return 1;
}

bool mp_os_module_at(uint64_t address, struct mp_os_module *module)
{
    return dl_iterate_phdr(visit, &(struct search){address, NULL, module});
}

struct marking {
    struct search search;
    uint64_t bias;
    uint64_t mark;
};

static int count_unloads(struct dl_phdr_info *loaded, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = loaded->dlpi_subs;
    return 1;
}

uint64_t mp_os_unload_count(void)
{
    uint64_t count = 0;
    dl_iterate_phdr(count_unloads, &count);
    return count;
}

static int mark(struct dl_phdr_info *loaded, size_t size, void *argument)
{
    (void)size;
    struct marking *marking = argument;
    if (!is_sought(loaded, &marking->search))
        return 0;
    marking->bias = loaded->dlpi_addr;
    marking->mark = (uintptr_t)loaded->dlpi_phdr ^ (uint64_t)loaded->dlpi_subs << 48;
    return 1;
}

uint64_t mp_os_module_mark(uint64_t address, uint64_t *bias)
{
    struct marking marking = {.search.address = address};
    dl_iterate_phdr(mark, &marking);
    *bias = marking.bias;
    return marking.mark;
}

bool mp_os_module_named(const char *start, struct mp_os_module *module)
{
    return dl_iterate_phdr(visit, &(struct search){0, start, module});
}

/* A file system without locks leaves it to the contents to say whether the file is taken. */
static int claim(int descriptor, void *start, size_t *bytes)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return EINVAL;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return EEXIST;
    ssize_t length = pread(descriptor, start, *bytes, 0);
    *bytes = length > 0 ? (size_t)length : 0;
    return length < 0 ? errno : 0;
}

int mp_os_log_open(struct mp_os_log *log, const char *path, void *start, size_t *bytes)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
    if (descriptor < 0)
        return errno;
    log->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (log->descriptor < 0)
        log->descriptor = descriptor;
    else
        close(descriptor);
    /* To write past this limit raises a signal, which would end the program. */
    struct rlimit limit;
    log->room_bytes = getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
    int error = claim(log->descriptor, start, bytes);
    if (error)
        mp_os_log_close(log);
    return error;
}

int mp_os_log_clear(struct mp_os_log *log)
{
    return ftruncate(log->descriptor, 0) == 0 ? 0 : errno;
}

bool mp_os_log_append(struct mp_os_log *log, const void *data, size_t bytes)
{
    if (bytes > log->room_bytes) {
        errno = EFBIG;
        return false;
    }
    log->room_bytes -= bytes;
    for (size_t done = 0; done < bytes;) {
        /* Unlike write(), this is no cancellation point, and the caller holds a lock. */
        long written = syscall(SYS_write, log->descriptor, (const char *)data + done, bytes - done);
        if (written <= 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

void mp_os_log_close(struct mp_os_log *log)
{
    close(log->descriptor);
    log->descriptor = -1;
}
