#include "os/processors.h"

#include "os/size.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_PATH 512
/* The kernel refuses a mask with fewer bits than it has processors, 8,192 at most. */
#define MASK_SETS 8

/* The numbers that a file starts with. Whatever is missing, or is a word such as "max", is 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    char text[2 * LONGEST_PATH + 32];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file || !fgets(text, sizeof text, file))
        *text = '\0';
    if (file)
        fclose(file);
    char *rest = NULL;
    numbers[0] = strtoll(text, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static uint64_t quota_in(const char *folder)
{
    long long share[2];
    read_numbers(folder, "cpu.max", share);
    if (share[0] <= 0) {
        long long period[2];
        read_numbers(folder, "cpu.cfs_quota_us", share);
        read_numbers(folder, "cpu.cfs_period_us", period);
        share[1] = period[0];
    }
    return share[0] > 0 && share[1] > 0 ? mp_max(1, (uint64_t)(share[0] / share[1])) : UINT_MAX;
}

/* A container may see the host's name for its group, and the group itself as the root. */
static uint64_t quota_up_from(const char *mount, const char *hierarchy, const char *group)
{
    char folder[2 * LONGEST_PATH];
    int length = snprintf(folder, sizeof folder, "%s%s%s", mount, hierarchy, group);
    if (length < 0 || (size_t)length >= sizeof folder)
        return UINT_MAX;
    char *below_root = folder + strlen(mount) + strlen(hierarchy);
    uint64_t quota = quota_in(folder);
    for (char *slash = NULL; (slash = strrchr(below_root, '/')) != NULL;) {
        *slash = '\0';
        quota = mp_min(quota, quota_in(folder));
    }
    return quota;
}

/* A line is "0::GROUP" in version 2 of control groups, and "N:cpu,cpuacct:GROUP" in version 1. */
static uint64_t quota_of_line(char *line, const char *mount)
{
    line[strcspn(line, "\n")] = '\0';
    char *controllers = strchr(line, ':');
    char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group)
        return UINT_MAX;
    *group++ = '\0';
    if (!*controllers)
        return quota_up_from(mount, "", group);
    char *rest = NULL;
    for (char *name = strtok_r(controllers, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        if (strcmp(name, "cpu") == 0)
            return quota_up_from(mount, "/cpu", group);
    }
    return UINT_MAX;
}

unsigned mp_os_quota(const char *membership, const char *mount)
{
    uint64_t quota = UINT_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return UINT_MAX;
    for (char line[LONGEST_PATH]; fgets(line, sizeof line, file);)
        quota = mp_min(quota, quota_of_line(line, mount));
    fclose(file);
    return (unsigned)quota;
}

unsigned mp_os_processors(void)
{
    static atomic_uint quota;
    if (atomic_load(&quota) == 0)
        atomic_store(&quota, mp_os_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
    cpu_set_t mask[MASK_SETS];
    if (sched_getaffinity(0, sizeof mask, mask) != 0)
        return 1;
    return (unsigned)mp_min((uint64_t)CPU_COUNT_S(sizeof mask, mask), atomic_load(&quota));
}

void mp_os_await(atomic_uint *word, unsigned seen)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
}

void mp_os_wake(atomic_uint *word, unsigned count)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}
