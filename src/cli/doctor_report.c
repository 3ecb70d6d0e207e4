#include "cli/doctor_report.h"

#include <string.h>

const struct mp_doctor_name mp_doctor_features[MP_FEATURE_COUNT] = {
    [MP_FEATURE_INTEGRATED] = {"integrated", "integrated"},
    [MP_FEATURE_VIRTUAL_MEMORY] = {"virtual_memory", "virtual memory"},
    [MP_FEATURE_MEMORY_POOLS] = {"memory_pools", "cudaMallocAsync"},
    [MP_FEATURE_HOST_MAPPING] = {"host_mapping", "host mapping"},
    [MP_FEATURE_HOST_REGISTRATION] = {"host_registration", "host registration"},
    [MP_FEATURE_MANAGED_MEMORY] = {"managed_memory", "managed memory"},
    [MP_FEATURE_CONCURRENT_MANAGED_ACCESS] = {"concurrent_managed_access",
                                              "concurrent managed access"},
    [MP_FEATURE_PAGEABLE_ACCESS] = {"pageable_access", "pageable access"},
};

const struct mp_doctor_name mp_doctor_memories[MP_PROBED_COUNT] = {
    [MP_PROBED_PINNED] = {"pinned", "pinned"},
    [MP_PROBED_WRITE_COMBINED] = {"write_combined", "write-combined"},
    [MP_PROBED_MAPPED] = {"mapped", "mapped"},
    [MP_PROBED_PAGEABLE] = {"pageable", "pageable"},
    [MP_PROBED_STAGED] = {"pageable_staged", "pageable, staged"},
    [MP_PROBED_MANAGED] = {"managed", "managed"},
};

const struct mp_doctor_name mp_doctor_uses[MP_DOCTOR_USES] = {
    [MILLPOND_HOST_READ_WRITE] = {"read_write", "Read-write"},
    [MILLPOND_HOST_UPLOAD_ONLY] = {"upload_only", "Upload-only"},
    [MILLPOND_HOST_ZERO_COPY] = {"zero_copy", "Zero-copy"},
};

enum mp_doctor_memory mp_doctor_memory_of(millpond_host_kind kind)
{
    switch (kind) {
    case MILLPOND_KIND_PINNED:
        return MP_PROBED_PINNED;
    case MILLPOND_KIND_WRITE_COMBINED:
        return MP_PROBED_WRITE_COMBINED;
    case MILLPOND_KIND_MAPPED:
        return MP_PROBED_MAPPED;
    default:
        return MP_PROBED_PAGEABLE;
    }
}

void mp_doctor_skip(struct mp_doctor_report *report, const char *what, const char *why)
{
    for (size_t i = 0; i < report->skip_count; i++) {
        if (strcmp(report->skips[i].what, what) == 0)
            return;
    }
    if (report->skip_count == MP_DOCTOR_MAX_SKIPS)
        return;
    struct mp_doctor_skip *skip = &report->skips[report->skip_count++];
    skip->what = what;
    snprintf(skip->why.text, sizeof skip->why.text, "%s", why);
}

bool mp_doctor_fail(struct mp_doctor_report *report, enum mp_doctor_fault fault, const char *advice)
{
    if (report->fault != MP_FAULT_NONE)
        return false;
    report->fault = fault;
    report->cause = mp_error_save();
    report->advice = advice;
    return false;
}

struct mp_doctor_figure mp_doctor_format_speed(double bytes_per_second)
{
    struct mp_doctor_figure figure = {"-"};
    if (bytes_per_second >= 1e9)
        snprintf(figure.text, sizeof figure.text, "%.1f GB/s", bytes_per_second / 1e9);
    else if (bytes_per_second > 0)
        snprintf(figure.text, sizeof figure.text, "%.*f MB/s", bytes_per_second < 1e7,
                 bytes_per_second / 1e6);
    return figure;
}
