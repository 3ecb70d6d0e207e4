#include "support.h"

#include "trace/escape.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCRATCH_PATTERN "/tmp/millpond-test-XXXXXX"

char *output;
char *errors;

static char scratch[sizeof SCRATCH_PATTERN];
static char *texts[256];
static size_t text_count;
static json_t *documents;

int enter_scratch(void **state)
{
    (void)state;
    memcpy(scratch, SCRATCH_PATTERN, sizeof scratch);
    assert_true(mkdtemp(scratch) && chdir(scratch) == 0);
    assert_true(symlink(BUILT_COMMAND, "millpond") == 0 && symlink(BUILT_PROBE, "probe") == 0);
    setenv("TMPDIR", scratch, 1);
    setenv("LD_LIBRARY_PATH", EMULATOR_FOLDER, 1);
    unsetenv("LD_PRELOAD");
    documents = json_array();
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int leave_scratch(void **state)
{
    (void)state;
    while (text_count > 0)
        free(texts[--text_count]);
    json_decref(documents);
    return chdir("/") || nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    struct stat status = {0};
    assert_true(file && fstat(fileno(file), &status) == 0 && text_count < COUNT(texts));
    char *text = calloc((size_t)status.st_size + 1, 1);
    texts[text_count++] = text;
    assert_int_equal(fread(text, 1, (size_t)status.st_size, file), status.st_size);
    fclose(file);
    return text;
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* In a group of its own, so that a signal to the group spares the test. */
static void become_shell(const char *line)
{
    setpgid(0, 0);
    signal(SIGINT, SIG_DFL);
    execl("/bin/sh", "sh", "-c", line, NULL);
    _exit(1);
}

void run_millpond(const char *arguments, int status)
{
    char line[1024];
    snprintf(line, sizeof line, "exec >output 2>errors ./millpond %s", arguments);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        become_shell(line);
    int ending = 0;
    assert_int_equal(waitpid(child, &ending, 0), child);
    output = read_file("output");
    errors = read_file("errors");
    int actual = WIFEXITED(ending) ? WEXITSTATUS(ending) : DIED_OF(WTERMSIG(ending));
    if (actual != status)
        fail_msg("`%s` gave %d, not %d:\n%s%s", arguments, actual, status, errors, output);
}

json_t *parse_json(const char *text)
{
    json_error_t error;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!root)
        fail_msg("%s at line %d of:\n%s", error.text, error.line, text);
    json_array_append_new(documents, root);
    return root;
}

json_t *value_at(json_t *root, const char *path)
{
    json_t *value = root;
    for (const char *rest = path; value && *rest; rest += *rest == '/') {
        char key[64];
        snprintf(key, sizeof key, "%.*s", (int)strcspn(rest, "/"), rest);
        value = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10))
                                     : json_object_get(value, key);
        rest += strlen(key);
    }
    if (!value)
        fail_msg("there is no %s", path);
    return value;
}

size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (text = strstr(text, part); text; text = strstr(text + 1, part))
        count++;
    return count;
}

void assert_fits(const char *text, size_t lines)
{
    if (count_of(text, "\n") > lines)
        fail_msg("more than %zu lines:\n%s", lines, text);
    size_t columns = 0;
    for (const char *next = text; *next;) {
        uint32_t character = 0;
        size_t length = mp_utf8_decode(next, &character);
        columns = character == '\n' ? 0 : columns + 1;
        if (length == 0 || columns > 100 || (columns > 0 && mp_character_is_unsafe(character)))
            fail_msg("at byte %td of:\n%s", next - text, text);
        next += length;
    }
}

void start_recording(struct builder *builder, struct builder_options options, const char *tag,
                     uint64_t bytes)
{
    options.recorder = MP_RECORDER_EXPLAIN;
    builder_open(builder, options);
    builder_device(builder, "Test GPU", 80 * MP_GIB, 0);
    builder_neighbours(builder, MP_NEIGHBOURS_LISTED, 0, 0, NULL);
    builder_usage(builder, MP_USAGE_AFTER_CONTEXT, 500 * MP_MIB);
    builder->tag = builder_text(builder, tag);
    builder_allocate(builder, MP_MEMORY_PLAIN, MP_GIB, bytes);
    builder_usage(builder, MP_USAGE_PLAIN, 500 * MP_MIB + mp_round_up(bytes, 2 * MP_MIB));
}

void finish_recording(struct builder *builder)
{
    builder_end(builder, MP_END_EXIT);
    builder_close(builder);
}
