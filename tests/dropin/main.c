#include "program.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The watchdog. A sanitized emulator on a busy machine needs far longer than a GPU. */
enum {
    EMULATOR_SECONDS = 30,
    GPU_SECONDS = 15
};

#define DESCRIBE_SCENARIO(name) {#name, play_##name},
static const struct {
    const char *name;
    void (*play)(void);
} scenarios[] = {SCENARIOS(DESCRIBE_SCENARIO)};

static void run(void (*play)(void), const char *route)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    alarm(GPU_SECONDS);
    EXPECT(atexit(finish_late_free) == 0);
    start_driver(route);
    if (controls.violations)
        alarm(EMULATOR_SECONDS);
    play();
    if (controls.violations)
        EXPECT(controls.violations() == 0);
    puts("done");
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < COUNT(scenarios); i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            run(scenarios[i].play, argv[2]);
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "Usage: %s SCENARIO dlsym|lookup|lookup_v1\n", argv[0]);
    return EXIT_FAILURE;
}
