#include "scene.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static FILE *output_of(const char *path, const char *name)
{
    FILE *output = tmpfile();
    assert_non_null(output);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(output), STDOUT_FILENO);
        execl(path, path, name, NULL);
        _exit(127);
    }
    int ending = -1;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_int_equal(ending, 0);
    rewind(output);
    return output;
}

static void add_frame(struct scene *scene, char *line)
{
    uint64_t address = strtoull(strsep(&line, " "), NULL, 16);
    const char *build_id = strsep(&line, " ");
    const char *path = strsep(&line, "\n");
    size_t module = 1;
    while (scene->modules[module].path && strcmp(scene->modules[module].path, path) != 0)
        module++;
    scene->recording.modules.count += !scene->modules[module].path;
    scene->modules[module] = (struct mp_module){path, build_id};
    scene->frames[scene->stacks[1].count++] = (uint64_t)module << MP_FRAME_ADDRESS_BITS | address;
    /* The outermost frame is the program's entry. */
    scene->program = &scene->modules[module];
}

struct scene *play(const char *program, const char *name)
{
    static struct scene scene;
    mp_symbols_close(scene.symbols);
    memset(&scene, 0, sizeof scene);
    scene.modules[0] = (struct mp_module){"", ""};
    scene.recording.modules.items = scene.modules;
    scene.recording.modules.count = 1;
    scene.recording.frames.items = scene.frames;
    scene.recording.stacks.items = scene.stacks;
    scene.recording.stacks.count = 2;

    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/%s", SUBJECT_FOLDER, program);
    FILE *output = output_of(text, name);
    assert_non_null(fgets(text, sizeof text, output));
    scene.line = (unsigned)strtoul(text, NULL, 10);
    for (size_t i = 0; i < MP_MOST_FRAMES && fgets(scene.lines[i], PATH_MAX, output); i++)
        add_frame(&scene, scene.lines[i]);
    fclose(output);
    return &scene;
}

const struct mp_origin *origin_of(struct scene *scene)
{
    mp_symbols_close(scene->symbols);
    scene->symbols = mp_symbols_open(&scene->recording);
    assert_non_null(scene->symbols);
    return mp_origin_of(scene->symbols, 1);
}
