#include "dropin/tracer.h"

#include "record/sink.h"

#if defined(MP_HAS_CUPTI)
#include "dropin/activity.h"
#include "dropin/optional.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_tracing;

/* A copy must suit the driver, and the newest that a machine has is the most likely to. */
static void *open_cupti(void)
{
    const char *home = getenv("CUDA_HOME"); /* NOLINT(concurrency-mt-unsafe) */
    char in_home[2][1024];
    home = home && *home == '/' ? home : "/usr/local/cuda";
    snprintf(in_home[0], sizeof in_home[0], "%s/lib64/libcupti.so", home);
    snprintf(in_home[1], sizeof in_home[1], "%s/extras/CUPTI/lib64/libcupti.so", home);
    const char *const paths[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so",
                                 in_home[0],       in_home[1],       NULL};
    return mp_optional_open("libcupti", paths);
}

void mp_tracer_start(void)
{
    void *library = open_cupti();
    const char *cause = library ? mp_cupti_start(library)
                                : "CUPTI was not found; put the folder of libcupti.so on "
                                  "LD_LIBRARY_PATH, or set CUDA_HOME";
    is_tracing = !cause;
    if (is_tracing)
        mp_tracer_stream_number = mp_cupti_stream_number;
    mp_record_note(is_tracing ? MP_NOTE_TRACING : MP_NOTE_NO_TRACING, is_tracing ? "CUPTI" : cause);
}

void mp_tracer_flush(void)
{
    if (is_tracing)
        mp_cupti_flush();
}

void mp_tracer_finish(void)
{
    if (is_tracing)
        mp_cupti_finish();
}

void mp_tracer_stop(void)
{
    if (is_tracing)
        mp_cupti_disable();
    mp_tracer_finish();
}
#else
void mp_tracer_start(void)
{
    mp_record_note(MP_NOTE_NO_TRACING, "this Millpond was built without CUPTI's headers");
}

void mp_tracer_flush(void)
{
}

void mp_tracer_finish(void)
{
}

void mp_tracer_stop(void)
{
}
#endif
