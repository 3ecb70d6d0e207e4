/* The CPU quota, read from made-up control groups. */
#include "os/processors.h"
#include "support.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    expect(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

static unsigned quota_of(const char *membership)
{
    write_file("membership", membership);
    return mp_os_quota("membership", ".");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

TEST_ALONE(quota_is_the_tightest_above_the_process)
{
    char folder[] = "/tmp/millpond-quota-XXXXXX";
    expect(mkdtemp(folder) && chdir(folder) == 0 && mkdir("jobs", 0700) == 0 &&
               mkdir("jobs/ours", 0700) == 0 && mkdir("cpu", 0700) == 0,
           "cannot make folders");
    expect_equal(mp_os_quota("missing", "."), UINT_MAX);
    write_file("jobs/ours/cpu.max", "max 100000\n");
    expect_equal(quota_of("0::/jobs/ours\n"), UINT_MAX);
    write_file("jobs/cpu.max", "350000 100000\n");
    expect_equal(quota_of("0::/jobs/ours\n"), 3);
    write_file("jobs/ours/cpu.max", "20000 100000\n");
    expect_equal(quota_of("nonsense\n0::/jobs/ours\n"), 1);

    write_file("cpu/cpu.cfs_period_us", "100000\n");
    write_file("cpu/cpu.cfs_quota_us", "-1\n");
    expect_equal(quota_of("4:cpu,cpuacct:/as/the/host/names/it\n"), UINT_MAX);
    write_file("cpu/cpu.cfs_quota_us", "200000\n");
    expect_equal(quota_of("4:cpuacct,cpu:/as/the/host/names/it\n"), 2);
    expect_equal(quota_of("5:cpuset:/\n"), UINT_MAX);
    expect(nftw(folder, remove_entry, 8, FTW_DEPTH) == 0, "cannot remove %s", folder);
}
