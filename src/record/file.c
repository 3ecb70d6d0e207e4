#include "record/file.h"

#include "os/error.h"
#include "os/lock.h"
#include "os/os.h"
#include "os/process.h"

#include <errno.h>
#include <stdio.h>

#define LONGEST_PATH 4096

/* Keeps records whole, and guards the open file and the buffer. */
static struct mp_lock lock;
static struct mp_os_log file;
static atomic_bool is_open;
static char buffer[4 * MP_LARGEST_RECORD];
static size_t buffered_bytes;

/* The file is the parent's, and the lock may belong to a thread that is gone. */
static void after_fork_in_child(void)
{
    if (atomic_exchange(&is_open, false))
        mp_os_log_close(&file);
}

/* `pid` is 0 to leave it out. */
static bool make_path(char *path, const char *name, int rank, uint32_t pid)
{
    const char *base = mp_os_file_name(name);
    const char *dot = strrchr(base, '.');
    const char *suffix = dot && dot > base ? dot : base + strlen(base);
    char host[72] = "";
    char rank_text[24] = "";
    char pid_text[24] = "";
    if (rank >= 0 || pid) {
        *host = '.';
        mp_os_host_name(host + 1, sizeof host - 1);
        host[1 + strcspn(host + 1, "./")] = '\0';
    }
    if (rank >= 0)
        snprintf(rank_text, sizeof rank_text, ".rank%d", rank);
    if (pid)
        snprintf(pid_text, sizeof pid_text, ".pid%u", pid);
    return snprintf(path, LONGEST_PATH, "%.*s%s%s%s%s", (int)(suffix - name), name, host, rank_text,
                    pid_text, suffix) < LONGEST_PATH;
}

/* Returns 0, EEXIST if the name is taken, ENOTEMPTY if by something else, or the system's error. */
static int create(const char *path, uint64_t run)
{
    struct mp_preamble ours = {.version = MP_RECORDING_VERSION, .run = run};
    memcpy(ours.magic, MP_RECORDING_MAGIC, sizeof ours.magic);
    struct mp_preamble found = {0};
    size_t bytes = sizeof found;
    int error = mp_os_log_open(&file, path, &found, &bytes);
    if (error)
        return error;
    if (bytes > 0 && memcmp(found.magic, ours.magic, sizeof ours.magic) != 0)
        error = ENOTEMPTY;
    else if (run != 0 && found.run == run)
        error = EEXIST;
    else
        error = mp_os_log_clear(&file);
    if (!error && !mp_os_log_append(&file, &ours, sizeof ours))
        error = errno;
    if (error)
        mp_os_log_close(&file);
    return error;
}

static const char *cause_of(int error)
{
    if (error == ENOTEMPTY)
        return "it would replace a file that is no recording";
    return error == EINVAL ? "it is no ordinary file" : strerror(error);
}

static int create_named(const char *name, int rank, uint32_t pid, uint64_t run)
{
    char path[LONGEST_PATH];
    return make_path(path, name, rank, pid) ? create(path, run) : ENAMETOOLONG;
}

millpond_status mp_file_open(struct mp_file_name name, int rank, uint64_t run)
{
    int error = create_named(name.text, rank, 0, run);
    if (error == EEXIST)
        error = create_named(name.text, rank, mp_os_process_id(), run);
    if (error)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "%s is \"%.300s\": %s", name.origin, name.text,
                       cause_of(error));
    if (!mp_os_on_fork(after_fork_in_child)) {
        mp_os_log_close(&file);
        return mp_fail_host_memory();
    }
    atomic_store(&is_open, true);
    return MILLPOND_OK;
}

bool mp_file_is_open(void)
{
    return atomic_load_explicit(&is_open, memory_order_acquire);
}

void mp_record_seal(struct mp_record *record)
{
    record->checksum = mp_record_checksum(record, record->size);
}

/*
 * The lock is held. The descriptor stays open, so that no other process of the run takes the name.
 */
static void append(const void *records, size_t bytes)
{
    if (bytes > 0 && mp_file_is_open() && !mp_os_log_append(&file, records, bytes))
        atomic_store(&is_open, false);
}

static void flush(void)
{
    append(buffer, buffered_bytes);
    buffered_bytes = 0;
}

void mp_file_append(const void *records, size_t bytes)
{
    if (!mp_file_is_open())
        return;
    mp_lock(&lock);
    flush();
    append(records, bytes);
    mp_unlock(&lock);
}

void mp_file_flush(void)
{
    mp_file_append(NULL, 0);
}

static bool may_lag(enum mp_record_type type)
{
    return type <= MP_RECORD_STACK || type == MP_RECORD_STREAM || type >= MP_RECORD_COPY;
}

void mp_file_write(struct mp_record *record)
{
    mp_record_seal(record);
    if (!mp_file_is_open())
        return;
    mp_lock(&lock);
    memcpy(buffer + buffered_bytes, record, record->size);
    buffered_bytes += record->size;
    if (!may_lag(record->type) || buffered_bytes > sizeof buffer - MP_LARGEST_RECORD)
        flush();
    mp_unlock(&lock);
}

void mp_file_close(void)
{
    atomic_store(&is_open, false);
}
