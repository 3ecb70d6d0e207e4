#include "support.h"

#include <glob.h>
#include <unistd.h>

struct mp_recording recording;

static char folder[] = "/tmp/millpond-record-XXXXXX";
static pid_t owner;

static void clean_up(void)
{
    glob_t files = {0};
    if (getpid() != owner)
        return;
    glob("*", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    rmdir(folder);
    mp_recording_release(&recording);
}

void enter_new_folder(void)
{
    owner = getpid();
    unsetenv("RANK");
    expect(mkdtemp(folder) && chdir(folder) == 0 && atexit(clean_up) == 0, "cannot make a folder");
}

void load(const char *path)
{
    struct mp_problem problem = {0};
    mp_recording_release(&recording);
    expect(mp_recording_load(path, &recording, &problem), "%s: %s", path, problem.cause);
}

const struct mp_recorded_block *block_of_kind(enum mp_memory_kind kind)
{
    size_t i = 0;
    while (i < recording.blocks.count && recording.blocks.items[i].kind != kind)
        i++;
    expect(i < recording.blocks.count, "there is no block of kind %d", (int)kind);
    return &recording.blocks.items[i];
}

size_t calls_of_type(enum mp_record_type type)
{
    size_t count = 0;
    for (size_t i = 0; i < recording.calls.count; i++)
        count += recording.calls.items[i].type == type;
    return count;
}
