#include "cli/run_files.h"

#include "cli/output.h"
#include "dropin/contract.h"
#include "os/os.h"
#include "trace/array.h"
#include "trace/escape.h"
#include "trace/format.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>
#include <time.h>

/* A recorder writes its end within half a second. Six times that allows for a busy machine. */
#define END_POLLS 150
#define POLL_NANOSECONDS 20000000
#define MOST_NAMED 3
#define PLAIN_IN_A_SHELL "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_./+-"

bool mp_run_files_prepare(struct mp_run_files *files, const char *name, struct mp_problem *problem)
{
    *files = (struct mp_run_files){.name = name};
    if (!mp_output_check_recording(name, problem) ||
        !mp_output_absolute(name, &files->path, problem))
        return false;
    if (getrandom(&files->run, sizeof files->run, 0) != sizeof files->run)
        return mp_problem_set(problem, 0, "cannot get a random number: %s", strerror(errno));
    files->run |= 1;
    char run[24];
    snprintf(run, sizeof run, "%" PRIu64, files->run);
    unsetenv(MP_RUN_UNTIL);
    if (setenv(MP_RECORD_VARIABLE, files->path.text, 1) != 0 || setenv(MP_RUN_ID, run, 1) != 0)
        return mp_problem_set(problem, 0, "%s", strerror(errno));
    return true;
}

static size_t stem_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && dot > name ? (size_t)(dot - name) : strlen(name);
}

static bool add_if_of_run(struct mp_run_files *files, const char *name)
{
    const char *wanted = mp_os_file_name(files->name);
    struct mp_path path;
    if (strncmp(name, wanted, stem_length(wanted)) != 0 ||
        !mp_path_beside(&path, files->name, name) || mp_output_run(path.text) != files->run)
        return true;
    char **found = mp_array_grow(files->found, &files->capacity, files->count + 1, sizeof *found);
    if (!found)
        return false;
    files->found = found;
    found[files->count] = strdup(path.text);
    return found[files->count++] != NULL;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool mp_run_files_find(struct mp_run_files *files, struct mp_problem *problem)
{
    struct mp_path path;
    DIR *folder = mp_path_beside(&path, files->name, ".") ? opendir(path.text) : NULL;
    if (!folder)
        return mp_problem_set(problem, 0, "cannot look for %s: %s", files->name, strerror(errno));
    bool has_memory = true;
    for (struct dirent *entry = readdir(folder); entry && has_memory; entry = readdir(folder))
        has_memory = add_if_of_run(files, entry->d_name);
    closedir(folder);
    if (has_memory && files->count > 1)
        qsort(files->found, files->count, sizeof *files->found, by_name);
    return has_memory || mp_problem_set(problem, 0, "%s", strerror(ENOMEM));
}

/* Reads on from *offset, and leaves it after the last whole record. */
static bool has_end(const char *path, off_t *offset)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return true;
    union {
        struct mp_record head;
        char bytes[UINT16_MAX];
    } record;
    const size_t head = sizeof record.head;
    bool is_ended = fseeko(file, *offset, SEEK_SET) != 0;
    while (!is_ended && fread(&record.head, head, 1, file) == 1 && record.head.size >= head &&
           fread(record.bytes + head, 1, record.head.size - head, file) ==
               record.head.size - head &&
           mp_record_checksum(record.bytes, record.head.size) == record.head.checksum) {
        is_ended = record.head.type == MP_RECORD_END;
        *offset += record.head.size;
    }
    fclose(file);
    return is_ended;
}

void mp_run_files_await_ends(const struct mp_run_files *files)
{
    unsigned polls = 0;
    for (size_t i = 0; i < files->count; i++) {
        off_t offset = sizeof(struct mp_preamble);
        for (; polls < END_POLLS && !has_end(files->found[i], &offset); polls++)
            nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
}

static void print_quoted(const char *text)
{
    bool is_plain = text[strspn(text, PLAIN_IN_A_SHELL)] == '\0';
    struct mp_path part;
    fputs(is_plain ? "" : "'", stderr);
    while (*text) {
        size_t length = strcspn(text, "'");
        snprintf(part.text, sizeof part.text, "%.*s", (int)length, text);
        mp_print_escaped(stderr, part.text);
        fputs(text[length] ? "'\\''" : "", stderr);
        text += length + (text[length] != '\0');
    }
    fputs(is_plain ? "" : "'", stderr);
}

static void print_name(const char *name)
{
    fputs(*name == '-' ? " ./" : " ", stderr);
    print_quoted(name);
}

void mp_run_files_print(const struct mp_run_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        if (files->count <= MOST_NAMED || strcmp(files->found[i], files->name) == 0)
            print_name(files->found[i]);
    }
    if (files->count <= MOST_NAMED)
        return;
    const char *suffix = mp_os_file_name(files->name) + stem_length(mp_os_file_name(files->name));
    struct mp_path stem;
    snprintf(stem.text, sizeof stem.text, "%.*s.", (int)(suffix - files->name), files->name);
    print_name(stem.text);
    fputc('*', stderr);
    print_quoted(suffix);
}

void mp_run_files_release(struct mp_run_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->found[i]);
    free(files->found);
}
