#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

#include "device.h"
#include "os/os.h"

enum {
    /*
     * A rival leaves caches and threads in a state that suits itself. So work shorter than this is
     * done once more, untimed, before each timing. Longer work does not notice.
     */
    SHORT_MICROSECONDS = 3000,
    NANOSECONDS_A_MILLISECOND = 1000000
};

void require(const char *cause)
{
    if (!cause)
        return;
    fflush(stdout);
    fprintf(stderr, "millpond-bench-copies: %s\n", cause);
    exit(EXIT_FAILURE);
}

void require_driver(CUresult result)
{
    require(device_cause(result));
}

void require_ok(millpond_status status)
{
    require(status == MILLPOND_OK ? NULL : millpond_last_error());
}

double microseconds_since(uint64_t start_nanoseconds)
{
    return (double)(mp_os_nanoseconds() - start_nanoseconds) / 1000;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *times, unsigned count)
{
    qsort(times, count, sizeof *times, compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

static bool is_over(const struct settings *settings, unsigned rounds, uint64_t start)
{
    if (rounds < settings->rounds)
        return false;
    return rounds == MOST_ROUNDS || microseconds_since(start) >= 1000.0 * settings->milliseconds;
}

void race(const struct settings *settings, const void *subject, const rival *rivals, int count,
          double *medians)
{
    /* The first time of each rival is its warm-up. */
    static double times[MOST_RIVALS][1 + MOST_ROUNDS];
    for (int i = 0; i < count; i++)
        times[i][0] = rivals[i](subject);

    uint64_t start = mp_os_nanoseconds();
    unsigned rounds = 0;
    for (; !is_over(settings, rounds, start); rounds++) {
        for (int i = 0; i < count; i++) {
            if (times[i][rounds] < SHORT_MICROSECONDS)
                rivals[i](subject);
            if (settings->pause_milliseconds)
                mp_os_sleep((uint64_t)settings->pause_milliseconds * NANOSECONDS_A_MILLISECOND);
            times[i][rounds + 1] = rivals[i](subject);
        }
    }
    for (int i = 0; i < count; i++)
        medians[i] = median(&times[i][1], rounds);
}
