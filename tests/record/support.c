#include "support.h"

#include <dirent.h>
#include <unistd.h>

struct mp_recording recording;

static char folder[512];
static pid_t owner;

static void clean_up(void)
{
    if (getpid() != owner)
        return;
    DIR *files = opendir(".");
    for (struct dirent *file; files && (file = readdir(files)) != NULL;)
        unlink(file->d_name);
    if (files)
        closedir(files);
    if (chdir("..") == 0)
        rmdir(folder);
    mp_recording_release(&recording);
}

void enter_new_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/millpond-record-XXXXXX", parent ? parent : "/tmp");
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
