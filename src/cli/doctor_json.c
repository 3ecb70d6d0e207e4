/* The doctor's report for programs. The keys are a public interface: add, but never rename. */
#include "cli/doctor_exam.h"
#include "cli/doctor_verdict.h"
#include "cli/json_writer.h"

static void write_text(struct mp_json *json, const char *key, const char *text)
{
    if (text && *text)
        mp_json_string(json, key, text);
    else
        mp_json_null(json, key);
}

static void write_time(struct mp_json *json, const char *key, double seconds)
{
    if (seconds > 0)
        mp_json_seconds(json, key, mp_max((uint64_t)(seconds * 1e9), 1));
    else
        mp_json_null(json, key);
}

static void write_version(struct mp_json *json, const char *key, int major, int minor)
{
    char text[24] = "";
    if (major > 0)
        snprintf(text, sizeof text, "%d.%d", major, minor);
    write_text(json, key, text);
}

static void write_devices(struct mp_json *json, const struct mp_doctor_report *report)
{
    mp_json_open(json, "devices", '[');
    for (int ordinal = 0; ordinal < report->device_count; ordinal++) {
        const struct mp_doctor_device *device = &report->devices[ordinal];
        mp_json_open(json, NULL, '{');
        mp_json_string(json, "name", device->name);
        write_version(json, "compute_capability", device->major, device->minor);
        mp_json_integer(json, "total_bytes", device->total_bytes);
        mp_json_open(json, "features", '{');
        for (size_t i = 0; i < MP_FEATURE_COUNT; i++)
            mp_json_boolean(json, mp_doctor_features[i].key, device->has[i]);
        mp_json_close(json, '}');
        mp_json_close(json, '}');
    }
    mp_json_close(json, ']');
}

static void write_rounding(struct mp_json *json, const struct mp_doctor_report *report)
{
    mp_json_open(json, "rounding", '[');
    for (size_t i = 0; i < MP_DOCTOR_ROUNDINGS; i++) {
        mp_json_open(json, NULL, '{');
        mp_json_integer(json, "requested_bytes", report->roundings[i].requested_bytes);
        mp_json_nonzero(json, "taken_bytes", report->roundings[i].taken_bytes);
        mp_json_nonzero(json, "step_bytes", report->roundings[i].step_bytes);
        mp_json_close(json, '}');
    }
    mp_json_close(json, ']');
    mp_json_nonzero(json, "pitch_alignment_bytes", report->pitch_bytes);
}

static void write_pair(struct mp_json *json, const char *key, const struct mp_doctor_pair *pair)
{
    mp_json_open(json, key, '{');
    write_time(json, "driver_seconds", pair->driver_seconds);
    write_time(json, "millpond_seconds", pair->millpond_seconds);
    mp_json_close(json, '}');
}

static void write_memories(struct mp_json *json, const struct mp_doctor_report *report)
{
    static const char *const keys[MP_SPEED_COUNT] = {
        [MP_SPEED_READ] = "cpu_read_bytes_per_second",
        [MP_SPEED_WRITE] = "cpu_write_bytes_per_second",
        [MP_SPEED_UPLOAD] = "upload_bytes_per_second",
        [MP_SPEED_DOWNLOAD] = "download_bytes_per_second",
        [MP_SPEED_UPLOAD_2D] = "upload_2d_bytes_per_second",
        [MP_SPEED_DOWNLOAD_2D] = "download_2d_bytes_per_second",
    };
    mp_json_open(json, "host_memory", '{');
    for (size_t memory = 0; memory < MP_PROBED_COUNT; memory++) {
        const struct mp_doctor_speeds *speeds = &report->memories[memory];
        mp_json_open(json, mp_doctor_memories[memory].key, '{');
        write_text(json, "unavailable", speeds->unavailable.text);
        for (size_t i = 0; i < MP_SPEED_COUNT; i++)
            mp_json_nonzero(json, keys[i], (uint64_t)speeds->bytes_per_second[i]);
        mp_json_close(json, '}');
    }
    mp_json_close(json, '}');
}

static void write_choices(struct mp_json *json, const struct mp_doctor_report *report)
{
    mp_json_open(json, "host_choices", '{');
    for (size_t use = 0; use < MP_DOCTOR_USES; use++) {
        const struct mp_doctor_choice *choice = &report->choices[use];
        mp_json_open(json, mp_doctor_uses[use].key, '{');
        write_text(json, "kind",
                   choice->kind ? mp_doctor_memories[mp_doctor_memory_of(choice->kind)].key : NULL);
        mp_json_string(json, "reason", choice->reason.text);
        mp_json_close(json, '}');
    }
    mp_json_close(json, '}');
}

static void write_skips(struct mp_json *json, const struct mp_doctor_report *report)
{
    mp_json_open(json, "skipped", '[');
    for (size_t i = 0; i < report->skip_count; i++) {
        char text[sizeof(struct mp_error_text) + 64];
        snprintf(text, sizeof text, "%s: %s", report->skips[i].what, report->skips[i].why.text);
        mp_json_string(json, NULL, text);
    }
    mp_json_close(json, ']');
}

static void write_measurements(struct mp_json *json, const struct mp_doctor_report *report)
{
    if (!report->is_examined) {
        mp_json_null(json, "measured");
        return;
    }
    mp_json_open(json, "measured", '{');
    mp_json_integer(json, "device", (uint64_t)report->ordinal);
    mp_json_integer(json, "free_bytes", report->free_bytes);
    write_time(json, "context_seconds", report->context_seconds);
    mp_json_nonzero(json, "context_bytes", report->context_bytes);
    write_rounding(json, report);
    write_pair(json, "device_allocation", &report->device_pair);
    write_pair(json, "host_allocation", &report->host_pair);
    write_memories(json, report);
    write_choices(json, report);
    write_skips(json, report);
    mp_json_close(json, '}');
}

static void write_verdict(struct mp_json *json, const struct mp_doctor_report *report)
{
    struct mp_doctor_verdict verdict = mp_doctor_judge(report);
    mp_json_open(json, "verdict", '[');
    for (size_t i = 0; i < verdict.count; i++) {
        mp_json_open(json, NULL, '{');
        mp_json_string(json, "topic", verdict.findings[i].topic);
        mp_json_string(json, "answer", verdict.findings[i].answer);
        mp_json_string(json, "text", verdict.findings[i].text);
        mp_json_close(json, '}');
    }
    mp_json_close(json, ']');
}

void mp_doctor_print_json(FILE *file, const struct mp_doctor_report *report)
{
    static const char *const statuses[] = {
        [MP_FAULT_NONE] = "ok",
        [MP_FAULT_NO_DRIVER] = "no_driver",
        [MP_FAULT_BROKEN_DRIVER] = "broken_driver",
        [MP_FAULT_NO_DEVICE] = "no_device",
        [MP_FAULT_BAD_DEVICE] = "no_device",
        [MP_FAULT_BAD_VARIABLE] = "bad_variable",
        [MP_FAULT_OUT_OF_MEMORY] = "out_of_memory",
        [MP_FAULT_FAILED] = "failed",
    };
    struct mp_json json = {.file = file};
    mp_json_open(&json, NULL, '{');
    mp_json_string(&json, "status", statuses[report->fault]);
    write_text(&json, "error", report->cause.text);
    write_text(&json, "advice", report->advice);
    write_text(&json, "driver_path", report->driver_path);
    write_version(&json, "cuda_version", report->driver_version / 1000,
                  report->driver_version % 1000 / 10);
    mp_json_boolean(&json, "emulated", report->is_emulated);
    write_devices(&json, report);
    write_measurements(&json, report);
    write_verdict(&json, report);
    mp_json_close(&json, '}');
}
