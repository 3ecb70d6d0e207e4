#include "cli/preload.h"

#include "cli/links.h"
#include "dropin/contract.h"
#include "os/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * A program built with AddressSanitizer refuses to start behind any preloaded library, lest that
 * replace malloc. The drop-in replaces nothing of the C library's.
 */
#define SANITIZER_OPTION "verify_asan_link_order=0"

/* Inside another run the loader finds that run's drop-in, which has the real driver beside it. */
static bool resolve_driver(const char *found, struct mp_preload *preload,
                           struct mp_problem *problem)
{
    struct mp_path link;
    if (mp_path_beside(&link, found, MP_DRIVER_LINK) && realpath(link.text, preload->driver.text))
        return mp_path_beside(&preload->enclosing_link, found, MP_DRIVER_FILE);
    return realpath(found, preload->driver.text) ||
           mp_problem_set(problem, 0, "%s: %s", found, strerror(errno));
}

bool mp_preload_find_driver(struct mp_preload *preload, struct mp_problem *problem)
{
    memset(preload, 0, sizeof *preload);
    void *library = dlopen(MP_DRIVER_FILE, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return mp_problem_set(problem, 0, "%s", dlerror());
    struct link_map *map = NULL;
    bool is_found = dlinfo(library, RTLD_DI_LINKMAP, &map) == 0
                        ? resolve_driver(map->l_name, preload, problem)
                        : mp_problem_set(problem, 0, "%s", dlerror());
    dlclose(library);
    return is_found;
}

static bool find_dropin(struct mp_path *dropin, struct mp_problem *problem)
{
    struct mp_path command;
    struct mp_path expected;
    if (!realpath("/proc/self/exe", command.text) ||
        !mp_path_beside(&expected, command.text, MP_DROPIN_PATH))
        return mp_problem_set(problem, 0, "cannot find this command's folder: %s", strerror(errno));
    return realpath(expected.text, dropin->text) ||
           mp_problem_set(problem, 0, "cannot find the drop-in %s: %s", expected.text,
                          strerror(errno));
}

static const char *get_list(const char *name)
{
    const char *list = getenv(name);
    return list ? list : "";
}

/* Adds no empty entry, which on the library path would mean the working folder. */
static bool set_list(const char *name, const char *front, const char *back)
{
    char *list = NULL;
    if (asprintf(&list, "%s%s%s", front, *front && *back ? ":" : "", back) < 0)
        return false;
    bool is_set = setenv(name, list, 1) == 0;
    free(list);
    return is_set;
}

static bool put_first(const char *name, const char *entry)
{
    const char *list = get_list(name);
    size_t length = strlen(entry);
    bool is_first = strcspn(list, ":") == length && strncmp(list, entry, length) == 0;
    return is_first || set_list(name, entry, list);
}

static void remove_preload(char *list, const char *entry)
{
    char *next = list;
    while (*next) {
        size_t length = strcspn(next, ": ");
        char *rest = next + length + (next[length] != '\0');
        if (length != strlen(entry) || strncmp(next, entry, length) != 0)
            next = rest;
        else if (*rest || next == list)
            memmove(next, rest, strlen(rest) + 1);
        else
            *--next = '\0';
    }
}

/* Of two preloaded drop-ins the first would win, so an enclosing run's gives way. */
static bool preload_last(const struct mp_preload *preload)
{
    struct mp_path link;
    if (!mp_path_join(&link, preload->folder.text, MP_DRIVER_FILE))
        return false;
    char *others = strdup(get_list("LD_PRELOAD"));
    if (!others)
        return false;
    if (*preload->enclosing_link.text)
        remove_preload(others, preload->enclosing_link.text);
    bool is_set = set_list("LD_PRELOAD", others, link.text);
    free(others);
    return is_set;
}

bool mp_preload_apply(struct mp_preload *preload, struct mp_problem *problem)
{
    struct mp_path dropin;
    if (!find_dropin(&dropin, problem) ||
        !mp_links_make(dropin.text, preload->driver.text, &preload->folder, problem))
        return false;
    if (preload_last(preload) && put_first("LD_LIBRARY_PATH", preload->folder.text) &&
        put_first("ASAN_OPTIONS", SANITIZER_OPTION))
        return true;
    return mp_problem_set_no_memory(problem);
}

void mp_preload_forget_options(void)
{
    unsetenv(MP_RUN_NO_WAIT);
    unsetenv(MP_RUN_FAST_COPY);
    unsetenv(MP_RUN_LIMIT);
    unsetenv(MP_RUN_OBSERVE);
    unsetenv(MP_RUN_CHECK);
}
