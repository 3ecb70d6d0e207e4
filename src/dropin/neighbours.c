#include "dropin/neighbours.h"

#include "dropin/optional.h"
#include "os/os.h"
#include "os/process.h"
#include "record/file.h"
#include "record/sink.h"
#include "record/tables.h"

#include <stdio.h>

/* NVML's ABI, whose header comes with neither the driver nor every toolkit. 0 is success. */
struct nvml_process {
    unsigned pid;
    unsigned long long used_bytes;
    unsigned instances[2];
};

struct nvml_memory {
    unsigned version;
    unsigned long long total_bytes;
    unsigned long long reserved_bytes;
    unsigned long long free_bytes;
    unsigned long long used_bytes;
};

#define NVML_MEMORY_VERSION (sizeof(struct nvml_memory) | 2U << 24)
#define NVML_UNKNOWN_BYTES (~0ULL)

#define MOST_PROCESSES 256

typedef int (*nvml_lister)(void *device, unsigned *count, struct nvml_process *processes);

static nvml_lister listers[2];

static struct device {
    /* NULL if NVML does not know it. */
    void *handle;
    uint64_t bytes_before;
    struct mp_neighbours_record last;
} devices[MP_MOST_DEVICES];

static bool is_listed(const struct nvml_process *processes, unsigned count, unsigned pid)
{
    while (count > 0 && processes[count - 1].pid != pid)
        count--;
    return count > 0;
}

/* A process may compute and draw, and is then in both lists. */
static unsigned list(const struct device *device, struct nvml_process *processes)
{
    unsigned count = 0;
    for (size_t i = 0; i < sizeof listers / sizeof listers[0]; i++) {
        unsigned first = count;
        unsigned found = MOST_PROCESSES - count;
        if (listers[i](device->handle, &found, processes + first) != 0)
            continue;
        for (unsigned next = first; next < first + found; next++) {
            if (!is_listed(processes, first, processes[next].pid))
                processes[count++] = processes[next];
        }
    }
    return count;
}

static struct mp_neighbours_record survey(uint32_t ordinal)
{
    static struct nvml_process processes[MOST_PROCESSES];
    unsigned count = list(&devices[ordinal], processes);
    struct mp_neighbours_record record = {
        MP_HEAD(mp_neighbours_record, MP_RECORD_NEIGHBOURS, MP_NEIGHBOURS_LISTED),
        .device = ordinal};
    /* In a container the list has the host's ids, and one of them is ours. */
    if (!is_listed(processes, count, mp_os_process_id())) {
        record.head.kind = MP_NEIGHBOURS_BEFORE;
        record.bytes = devices[ordinal].bytes_before;
        record.count = count - (count > 0 && mp_device_has_context(ordinal));
        return record;
    }
    uint64_t most_bytes = 0;
    for (const struct nvml_process *other = processes; other < processes + count; other++) {
        uint64_t bytes = other->used_bytes == NVML_UNKNOWN_BYTES ? 0 : other->used_bytes;
        if (other->pid == mp_os_process_id())
            continue;
        record.count++;
        record.bytes += bytes;
        if (bytes >= most_bytes) {
            most_bytes = bytes;
            record.pid = other->pid;
        }
    }
    return record;
}

static void look_at(uint32_t ordinal)
{
    struct mp_neighbours_record record = survey(ordinal);
    if (memcmp(&record, &devices[ordinal].last, sizeof record) == 0)
        return;
    devices[ordinal].last = record;
    char command[128] = "";
    if (record.pid)
        mp_os_command_of(record.pid, command, sizeof command);
    /* Its arguments may be another user's business. */
    command[strcspn(command, " ")] = '\0';
    record.name = mp_record_text(strrchr(command, '/') ? strrchr(command, '/') + 1 : command);
    record.time = mp_os_nanoseconds();
    mp_file_write(&record.head);
}

void mp_neighbours_look(void)
{
    for (uint32_t ordinal = 0; ordinal < MP_MOST_DEVICES; ordinal++) {
        if (devices[ordinal].handle && mp_device_has_context(ordinal))
            look_at(ordinal);
    }
}

/* The two libraries number devices differently, but agree on the bus. */
static bool find_device(void *library, int ordinal)
{
    int (*find)(const char *, void **) = (int (*)(const char *, void **))mp_os_library_find(
        library, "nvmlDeviceGetHandleByPciBusId_v2");
    int (*read_memory)(void *, struct nvml_memory *) =
        (int (*)(void *, struct nvml_memory *))mp_os_library_find(library,
                                                                  "nvmlDeviceGetMemoryInfo_v2");
    int place[3] = {0};
    mp_cuda.device_get_attribute(&place[0], CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, ordinal);
    mp_cuda.device_get_attribute(&place[1], CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, ordinal);
    mp_cuda.device_get_attribute(&place[2], CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, ordinal);
    char bus_id[32];
    snprintf(bus_id, sizeof bus_id, "%08x:%02x:%02x.0", (unsigned)place[0], (unsigned)place[1],
             (unsigned)place[2]);
    void *handle = NULL;
    struct nvml_memory memory = {.version = NVML_MEMORY_VERSION};
    if (!find || !read_memory || find(bus_id, &handle) != 0 || read_memory(handle, &memory) != 0)
        return false;
    devices[ordinal] = (struct device){.handle = handle, .bytes_before = memory.used_bytes};
    look_at((uint32_t)ordinal);
    return true;
}

void mp_neighbours_start(void)
{
    void *library = mp_optional_open("libnvidia-ml", (const char *[]){"libnvidia-ml.so.1", NULL});
    mp_function start = library ? mp_os_library_find(library, "nvmlInit_v2") : NULL;
    if (start) {
        listers[0] =
            (nvml_lister)mp_os_library_find(library, "nvmlDeviceGetComputeRunningProcesses_v3");
        listers[1] =
            (nvml_lister)mp_os_library_find(library, "nvmlDeviceGetGraphicsRunningProcesses_v3");
    }
    bool has_started = start && listers[0] && listers[1] && ((int (*)(void))start)() == 0;
    bool knows_all = has_started;
    for (int i = 0; has_started && i < mp_cuda.device_count && i < MP_MOST_DEVICES; i++)
        knows_all &= find_device(library, i);
    if (!knows_all)
        mp_record_note(MP_NOTE_NO_NEIGHBOURS, library
                                                  ? "NVML is too old, or does not show the device"
                                                  : "NVML was not found");
}
