#include "os/memory.h"

#include "os/os.h"
#include "os/processors.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * From the kernel's ABI. The C library declares the first two nowhere, and the third only lately.
 */
#define POLICY_DEFAULT 0
#define POLICY_PREFERRED 1
#define ADVICE_POPULATE_WRITE 23

/* To clear this much takes 1 to 3 ms, and to start a thread under a tenth of that. */
#define BYTES_PER_THREAD (8 * MP_MIB)
#define NAP_NANOSECONDS 20000

#define MOST_NODES 1024U
#define WORD_BITS (sizeof(unsigned long) * CHAR_BIT)

uint64_t mp_os_memory_bytes(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : UINT64_MAX;
}

int mp_os_pci_node(int domain, int bus, int device)
{
    char text[96];
    snprintf(text, sizeof text, "/sys/bus/pci/devices/%04x:%02x:%02x.0/numa_node", (unsigned)domain,
             (unsigned)bus, (unsigned)device);
    FILE *file = fopen(text, "re");
    if (!file)
        return MP_NO_NODE;
    long node = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : MP_NO_NODE;
    fclose(file);
    return node >= 0 && node < (long)MOST_NODES ? (int)node : MP_NO_NODE;
}

/* Only speed depends on it, so a refusal is no failure. */
static void prefer_node(void *memory, size_t bytes, unsigned node)
{
    int policy = POLICY_DEFAULT;
    if (syscall(SYS_get_mempolicy, &policy, NULL, 0UL, NULL, 0UL) != 0 || policy != POLICY_DEFAULT)
        return;
    unsigned long nodes[MOST_NODES / WORD_BITS] = {0};
    nodes[node / WORD_BITS] = 1UL << node % WORD_BITS;
    syscall(SYS_mbind, memory, bytes, (long)POLICY_PREFERRED, nodes, MOST_NODES + 1UL, 0UL);
}

void *mp_os_pages_map(size_t bytes, int node)
{
    char *mapped = mmap(NULL, bytes + MP_HUGE_PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t head = mp_round_up((uintptr_t)mapped, MP_HUGE_PAGE) - (uintptr_t)mapped;
    char *memory = mapped + head;
    if (head > 0)
        munmap(mapped, head);
    munmap(memory + bytes, MP_HUGE_PAGE - head);
    madvise(memory, bytes, MADV_HUGEPAGE);
    if (node != MP_NO_NODE)
        prefer_node(memory, bytes, (unsigned)node);
    return memory;
}

void mp_os_pages_unmap(void *memory, size_t bytes)
{
    munmap(memory, bytes);
}

struct clearing {
    char *memory;
    size_t bytes;
    atomic_size_t taken_bytes;
    atomic_uint threads;
};

/* Where the kernel is too old for this, the driver faults the pages in. */
static void clear_pages(void *argument)
{
    struct clearing *clearing = argument;
    size_t offset = 0;
    while ((offset = atomic_fetch_add(&clearing->taken_bytes, MP_HUGE_PAGE)) < clearing->bytes)
        madvise(clearing->memory + offset, mp_min(MP_HUGE_PAGE, clearing->bytes - offset),
                ADVICE_POPULATE_WRITE);
    atomic_fetch_sub(&clearing->threads, 1);
}

bool mp_os_pages_commit(void *memory, size_t bytes, unsigned threads)
{
    /* After a fork, copy-on-write could give the CPU new pages while the GPU keeps the old. */
    if (madvise(memory, bytes, MADV_DONTFORK) != 0)
        return false;
    struct clearing clearing = {.memory = memory, .bytes = bytes, .threads = 1};
    uint64_t wanted = mp_min(mp_min(threads, mp_os_processors()), bytes / BYTES_PER_THREAD);
    for (uint64_t started = 1; started < wanted; started++) {
        atomic_fetch_add(&clearing.threads, 1);
        if (!mp_os_start_thread("millpond-pages", clear_pages, &clearing))
            atomic_fetch_sub(&clearing.threads, 1);
    }
    clear_pages(&clearing);
    while (atomic_load(&clearing.threads) > 0)
        mp_os_sleep(NAP_NANOSECONDS);
    return true;
}
