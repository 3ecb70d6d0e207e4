/* What `millpond doctor` finds. A figure of 0 was not measured. */
#ifndef MILLPOND_CLI_DOCTOR_REPORT_H
#define MILLPOND_CLI_DOCTOR_REPORT_H

#include "millpond.h"
#include "os/error.h"

#include <stdbool.h>
#include <stdio.h>

#define MP_DOCTOR_USES 3
#define MP_DOCTOR_ROUNDINGS 4
#define MP_DOCTOR_MAX_SKIPS 32

enum mp_doctor_feature {
    MP_FEATURE_INTEGRATED,
    MP_FEATURE_VIRTUAL_MEMORY,
    MP_FEATURE_MEMORY_POOLS,
    MP_FEATURE_HOST_MAPPING,
    MP_FEATURE_HOST_REGISTRATION,
    MP_FEATURE_MANAGED_MEMORY,
    MP_FEATURE_CONCURRENT_MANAGED_ACCESS,
    MP_FEATURE_PAGEABLE_ACCESS,
    MP_FEATURE_COUNT
};

struct mp_doctor_device {
    char name[256];
    int major;
    int minor;
    size_t total_bytes;
    bool has[MP_FEATURE_COUNT];
};

struct mp_doctor_rounding {
    uint64_t requested_bytes;
    /* The fall in free memory when a request does not fit beside earlier ones, */
    uint64_t step_bytes;
    /* and each request's share of that. */
    uint64_t taken_bytes;
};

/* One allocation and its free. */
struct mp_doctor_pair {
    double driver_seconds;
    double millpond_seconds;
};

/* A kind of host memory and the way in which it is copied. */
enum mp_doctor_memory {
    MP_PROBED_PINNED,
    MP_PROBED_WRITE_COMBINED,
    MP_PROBED_MAPPED,
    MP_PROBED_PAGEABLE,
    MP_PROBED_STAGED,
    MP_PROBED_MANAGED,
    MP_PROBED_COUNT
};

enum mp_doctor_speed {
    MP_SPEED_READ,
    MP_SPEED_WRITE,
    MP_SPEED_UPLOAD,
    MP_SPEED_DOWNLOAD,
    MP_SPEED_UPLOAD_2D,
    MP_SPEED_DOWNLOAD_2D,
    MP_SPEED_COUNT
};

struct mp_doctor_speeds {
    /* Why the machine cannot give this memory, or "". */
    struct mp_error_text unavailable;
    double bytes_per_second[MP_SPEED_COUNT];
};

struct mp_doctor_choice {
    /* What a program would get, or 0 for nothing, */
    millpond_host_kind kind;
    struct mp_error_text reason;
    /* and what the attributes alone would choose, without MILLPOND_HOST_KIND. */
    millpond_host_kind kind_by_use;
};

struct mp_doctor_skip {
    const char *what;
    struct mp_error_text why;
};

enum mp_doctor_fault {
    MP_FAULT_NONE,
    MP_FAULT_NO_DRIVER,
    MP_FAULT_BROKEN_DRIVER,
    MP_FAULT_NO_DEVICE,
    MP_FAULT_BAD_DEVICE,
    MP_FAULT_BAD_VARIABLE,
    MP_FAULT_OUT_OF_MEMORY,
    MP_FAULT_FAILED
};

struct mp_doctor_report {
    /* NULL if no library was loaded. */
    const char *driver_path;
    /* 0 if the driver did not start. */
    int driver_version;
    bool is_emulated;
    /* The command frees the array. */
    struct mp_doctor_device *devices;
    int device_count;

    /* Whether device `ordinal` was opened. If not, only the fault follows. */
    bool is_examined;
    int ordinal;
    double context_seconds;
    uint64_t context_bytes;
    size_t free_bytes;
    struct mp_doctor_rounding roundings[MP_DOCTOR_ROUNDINGS];
    size_t pitch_bytes;
    struct mp_doctor_pair device_pair;
    struct mp_doctor_pair host_pair;
    struct mp_doctor_speeds memories[MP_PROBED_COUNT];
    /* By millpond_host_use. */
    struct mp_doctor_choice choices[MP_DOCTOR_USES];
    struct mp_doctor_skip skips[MP_DOCTOR_MAX_SKIPS];
    size_t skip_count;

    enum mp_doctor_fault fault;
    struct mp_error_text cause;
    const char *advice;
};

/* A name for programs, which may never change, and one for people. */
struct mp_doctor_name {
    const char *key;
    const char *label;
};

extern const struct mp_doctor_name mp_doctor_features[MP_FEATURE_COUNT];
extern const struct mp_doctor_name mp_doctor_memories[MP_PROBED_COUNT];
extern const struct mp_doctor_name mp_doctor_uses[MP_DOCTOR_USES];

/* Of the device that is examined. */
static inline bool mp_doctor_has(const struct mp_doctor_report *report,
                                 enum mp_doctor_feature feature)
{
    return report->devices[report->ordinal].has[feature];
}

/* The row that a kind of the pool is measured in. */
enum mp_doctor_memory mp_doctor_memory_of(millpond_host_kind kind);

/* Records a measurement that was left out, once. `what` must outlive the report. */
void mp_doctor_skip(struct mp_doctor_report *report, const char *what, const char *why);

/* Records the first fault, with the thread's last error as its cause. Returns false. */
bool mp_doctor_fail(struct mp_doctor_report *report, enum mp_doctor_fault fault,
                    const char *advice);

struct mp_doctor_figure {
    char text[32];
};

/* "12 MB/s", "53.1 GB/s", or "-" for 0. */
struct mp_doctor_figure mp_doctor_format_speed(double bytes_per_second);

void mp_doctor_print_text(FILE *file, const struct mp_doctor_report *report);
void mp_doctor_print_json(FILE *file, const struct mp_doctor_report *report);

#endif
