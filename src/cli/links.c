/*
 * The folder is TEMPORARY/millpond-USER/KEY, where the key is a hash of the links' targets. It is
 * never removed, because a daemon may start children long after its run has ended. Nothing in it is
 * ever replaced either: each process makes what is missing and checks what is there, so none needs
 * a lock. Checks by path are enough, since each shows that nobody else can change the next step.
 */
#include "cli/links.h"

#include "dropin/contract.h"
#include "os/os.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The loader splits its lists at the first three, and expands what follows the last. */
#define LOADER_SYNTAX " :;$"

/* How a user namespace shows the owners that it does not map. */
#define UNMAPPED_USER 65534

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

static bool refuse(struct mp_problem *problem, const char *path, const char *cause)
{
    return mp_problem_set(problem, 0,
                          "found no safe place for the links to the driver (%s: %s); "
                          "set TMPDIR to a folder of your own",
                          path, cause);
}

/* Outside a user namespace, the map is one range of all 2^32 - 1 users. */
static bool is_in_user_namespace(void)
{
    FILE *file = fopen("/proc/self/uid_map", "re");
    if (!file)
        return false;
    char line[64];
    bool is_partial = fgets(line, sizeof line, file) && !strstr(line, "4294967295");
    fclose(file);
    return is_partial;
}

/* In a rootless container, the host's root is unmapped, and still owns /tmp. */
static bool is_trusted(uid_t owner)
{
    return owner == 0 || owner == geteuid() || (owner == UNMAPPED_USER && is_in_user_namespace());
}

static bool check_parent(const char *path, struct mp_problem *problem)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return refuse(problem, path, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return refuse(problem, path, "not a folder");
    if (!is_trusted(status.st_uid))
        return refuse(problem, path, "another user owns it");
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) && !(status.st_mode & S_ISVTX))
        return refuse(problem, path, "other users can replace what it holds");
    return true;
}

static bool check_parents(const struct mp_path *path, struct mp_problem *problem)
{
    if (!check_parent("/", problem))
        return false;
    struct mp_path parent = *path;
    for (char *slash = strchr(parent.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!check_parent(parent.text, problem))
            return false;
        *slash = '/';
    }
    return check_parent(path->text, problem);
}

static bool make_folder(const char *parent, const char *name, struct mp_path *folder,
                        struct mp_problem *problem)
{
    if (!mp_path_join(folder, parent, name))
        return refuse(problem, parent, strerror(errno));
    struct stat status;
    if ((mkdir(folder->text, S_IRWXU) != 0 && errno != EEXIST) || lstat(folder->text, &status) != 0)
        return refuse(problem, folder->text, strerror(errno));
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IRWXG | S_IRWXO)))
        return refuse(problem, folder->text, "not a folder that is yours alone");
    return true;
}

static bool make_link(const struct mp_path *folder, const char *name, const char *target,
                      struct mp_problem *problem)
{
    struct mp_path link;
    if (!mp_path_join(&link, folder->text, name) ||
        (symlink(target, link.text) != 0 && errno != EEXIST))
        return refuse(problem, folder->text, strerror(errno));
    struct mp_path found = {""};
    if (readlink(link.text, found.text, sizeof found.text - 1) < 0 ||
        strcmp(found.text, target) != 0)
        return refuse(problem, link.text, "not the link that belongs there");
    return true;
}

/* The terminator counts, so that two texts cannot run together. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (size_t i = 0, length = strlen(text); i <= length; i++)
        hash = (hash ^ (unsigned char)text[i]) * FNV_PRIME;
    return hash;
}

static bool make_links_under(const char *temporary, const char *dropin, const char *driver,
                             struct mp_path *folder, struct mp_problem *problem)
{
    struct mp_path base;
    if (!realpath(temporary, base.text))
        return refuse(problem, temporary, strerror(errno));
    if (strpbrk(base.text, LOADER_SYNTAX))
        return refuse(problem, base.text, "the loader cannot take a space, ':', ';' or '$'");

    char user[32];
    char key[32];
    snprintf(user, sizeof user, "millpond-%ju", (uintmax_t)geteuid());
    snprintf(key, sizeof key, "%016" PRIx64, hash_text(hash_text(FNV_BASIS, dropin), driver));
    struct mp_path user_folder;
    return check_parents(&base, problem) && make_folder(base.text, user, &user_folder, problem) &&
           make_folder(user_folder.text, key, folder, problem) &&
           make_link(folder, MP_DRIVER_LINK, driver, problem) &&
           make_link(folder, MP_DRIVER_FILE, dropin, problem) &&
           make_link(folder, "libcuda.so", dropin, problem);
}

bool mp_links_make(const char *dropin, const char *driver, struct mp_path *folder,
                   struct mp_problem *problem)
{
    /* XDG_RUNTIME_DIR is not among them: it goes at logout, from under any job that lives on. */
    const char *places[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    struct mp_problem first = {0};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (!places[i] || !*places[i])
            continue;
        struct mp_problem later;
        if (make_links_under(places[i], dropin, driver, folder,
                             mp_problem_is_set(&first) ? &later : &first))
            return true;
    }
    *problem = first;
    return false;
}
