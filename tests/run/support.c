#include "support.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct mp_path scratch;

struct mp_path in_scratch(const char *name)
{
    struct mp_path path;
    assert_true(mp_path_join(&path, scratch.text, name));
    return path;
}

static void make_parents(const char *file)
{
    struct mp_path path;
    assert_true(mp_path_join(&path, ".", file));
    for (char *slash = strchr(path.text, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path.text, 0755);
        *slash = '/';
    }
}

void copy_file(const char *source, const char *destination)
{
    make_parents(destination);
    int from = open(source, O_RDONLY);
    int to = open(destination, O_WRONLY | O_CREAT | O_EXCL, 0555);
    struct stat status = {0};
    assert_true(from >= 0 && to >= 0 && fstat(from, &status) == 0);
    assert_int_equal(sendfile(to, from, NULL, (size_t)status.st_size), status.st_size);
    close(from);
    close(to);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void remove_tree(const char *folder)
{
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int enter_scratch(void **state)
{
    (void)state;
    char pattern[] = "/tmp/millpond-test-XXXXXX";
    umask(022);
    assert_true(mkdtemp(pattern) && realpath(pattern, scratch.text));
    assert_true(chdir(scratch.text) == 0 && chmod(".", 0755) == 0);
    assert_true(mkdir(TEMPORARY, 0700) == 0 && chmod(TEMPORARY, 01777) == 0);
    copy_file(BUILT_COMMAND, COMMAND);
    copy_file(BUILT_DROPIN, DROPIN);
    copy_file(BUILT_EMULATOR, DRIVER);
    copy_file(BUILT_PROBE, PROBE);
    setenv("TMPDIR", in_scratch(TEMPORARY).text, 1);
    setenv("LD_LIBRARY_PATH", DRIVER_FOLDER, 1);
    unsetenv("LD_PRELOAD");
    unsetenv("HOME");
    return 0;
}

int leave_scratch(void **state)
{
    (void)state;
    remove_tree(scratch.text);
    return chdir("/");
}

/* Whatever started the test may have ignored or blocked some. */
static void reset_signals(void)
{
    static const int used[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGTSTP, SIGUSR1};
    for (size_t i = 0; i < COUNT(used); i++)
        signal(used[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void become_command(const struct run *run, int input, int output)
{
    const char *arguments[COUNT(run->arguments) + 3] = {COMMAND, "run"};
    memcpy(arguments + 2, run->arguments, sizeof run->arguments);
    for (size_t i = 0; i < COUNT(run->variables) && run->variables[i]; i++)
        putenv((char *)run->variables[i]);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(fileno(run->errors_file), STDERR_FILENO);
    reset_signals();
    if (run->prepare)
        run->prepare();
    execv(COMMAND, (char **)arguments);
    _exit(1);
}

void start_run(struct run *run)
{
    int input[2];
    int output[2];
    assert_int_equal(pipe2(input, O_CLOEXEC), 0);
    assert_int_equal(pipe2(output, O_CLOEXEC), 0);
    run->errors_file = tmpfile();
    assert_non_null(run->errors_file);
    fflush(NULL);
    run->wrapper = fork();
    if (run->wrapper == 0)
        become_command(run, input[0], output[1]);
    assert_true(run->wrapper > 0);
    close(input[0]);
    close(output[1]);
    run->input_pipe = fdopen(input[1], "w");
    run->output_pipe = fdopen(output[0], "r");
    assert_true(run->input_pipe && run->output_pipe);
}

static void collect(FILE *file, char *text, size_t capacity)
{
    text[fread(text, 1, capacity - 1, file)] = '\0';
    fclose(file);
}

int finish_run(struct run *run)
{
    fclose(run->input_pipe);
    collect(run->output_pipe, run->output, sizeof run->output);
    int ending = 0;
    assert_int_equal(waitpid(run->wrapper, &ending, 0), run->wrapper);
    rewind(run->errors_file);
    collect(run->errors_file, run->errors, sizeof run->errors);
    return ending;
}

void expect_exit(struct run *run, int status)
{
    int ending = finish_run(run);
    if (!WIFEXITED(ending) || WEXITSTATUS(ending) != status)
        fail_msg("expected exit status %d, got wait status %#x:\n%s%s", status, ending, run->errors,
                 run->output);
}

void run_command(struct run *run, int status)
{
    start_run(run);
    expect_exit(run, status);
}
