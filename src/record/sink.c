#include "record/sink.h"

#include "host/kind.h"
#include "os/os.h"
#include "os/process.h"
#include "record/file.h"
#include "record/tables.h"

#include <limits.h>
#include <stdlib.h>

_Atomic(const struct mp_sink *) mp_sink;

static _Thread_local struct {
    bool is_inside;
    uint32_t id;
    uint32_t tag;
} thread;

static bool enter(void)
{
    if (thread.is_inside || !mp_file_is_open())
        return false;
    thread.is_inside = true;
    return true;
}

static void leave(void)
{
    thread.is_inside = false;
}

static void sign(struct mp_call_stamp *call)
{
    if (!thread.id)
        thread.id = mp_os_thread_id();
    call->thread = thread.id;
    call->tag = thread.tag;
}

static void set_tag(const char *tag)
{
    thread.tag = mp_record_text(tag);
}

static const struct mp_sink own_sink = {enter,
                                        leave,
                                        sign,
                                        set_tag,
                                        mp_record_stack,
                                        mp_record_stream,
                                        mp_record_context,
                                        mp_record_change,
                                        mp_record_usage,
                                        mp_file_write};

static const char *variable(const char *name)
{
    const char *value = mp_os_variable(name);
    return value && *value ? value : NULL;
}

const char *mp_recording_name(void)
{
    return variable(MP_RECORD_VARIABLE);
}

/* torchrun's comes first, since it may itself have been started by one of the others. */
static int rank(void)
{
    static const char *const names[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        char *end = NULL;
        long number = variable(names[i]) ? strtol(variable(names[i]), &end, 10) : -1;
        if (number >= 0 && number <= INT_MAX && !*end)
            return (int)number;
    }
    return -1;
}

millpond_status mp_recording_open(const char *path, enum mp_recorder recorder, uint32_t flags,
                                  uint64_t run)
{
    struct mp_file_name name = {path, "the recording's path"};
    if (!path)
        name = (struct mp_file_name){mp_recording_name(), MP_RECORD_VARIABLE};
    millpond_status status = mp_file_open(name, rank(), run);
    if (status != MILLPOND_OK)
        return status;
    const char *loading = variable("CUDA_MODULE_LOADING");
    if (loading && strcmp(loading, "EAGER") == 0)
        flags |= MP_PROCESS_LOADS_EAGERLY;
    char host[256];
    char command[1024];
    mp_os_host_name(host, sizeof host);
    mp_os_command_of(mp_os_process_id(), command, sizeof command);
    struct mp_process_record record = {MP_HEAD(mp_process_record, MP_RECORD_PROCESS, recorder),
                                       .time = mp_os_nanoseconds(),
                                       .calendar_time = mp_os_calendar_time(),
                                       .pid = mp_os_process_id(),
                                       .rank = rank(),
                                       .host = mp_record_text(host),
                                       .command = mp_record_text(command),
                                       .flags = flags,
                                       .executable = mp_record_executable()};
    mp_file_write(&record.head);
    return MILLPOND_OK;
}

static void describe(int device)
{
    char name[256] = "";
    size_t total_bytes = 0;
    struct mp_traits traits = {0};
    mp_cuda.device_get_name(name, sizeof name - 1, device);
    mp_cuda.device_total_mem(&total_bytes, device);
    mp_traits_read(device, &traits);
    struct mp_device_record record = {MP_HEAD(mp_device_record, MP_RECORD_DEVICE, 0),
                                      .total_bytes = total_bytes, .device = (uint32_t)device,
                                      .name = mp_record_text(name),
                                      .driver_version = (uint32_t)mp_cuda.version};
    if (traits.flags & MP_TRAIT_INTEGRATED)
        record.flags |= MP_DEVICE_INTEGRATED;
    if (traits.flags & MP_TRAIT_INCOHERENT)
        record.flags |= MP_DEVICE_PINNED_IS_UNCACHED;
    mp_file_write(&record.head);
}

void mp_recording_start(void)
{
    for (int device = 0; device < mp_cuda.device_count && device < MP_MOST_DEVICES; device++)
        describe(device);
    /* The first backtrace loads the unwinder, which no call of the program's should pay for. */
    void *address = NULL;
    mp_os_backtrace(&address, 1);
    atomic_store(&mp_sink, &own_sink);
}

void mp_record_note(enum mp_note_kind kind, const char *text)
{
    struct mp_note_record record = {MP_HEAD(mp_note_record, MP_RECORD_NOTE, kind),
                                    .text = mp_record_text(text)};
    mp_file_write(&record.head);
}

bool mp_recording_may_end(void)
{
    if (thread.is_inside)
        mp_file_close();
    return mp_file_is_open();
}

void mp_record_end(enum mp_end_kind kind)
{
    struct mp_end_record record = {MP_HEAD(mp_end_record, MP_RECORD_END, kind),
                                   mp_os_nanoseconds()};
    mp_file_write(&record.head);
}
