#include "os/memory.h"

#include "os/windows_text.h"

static BOOL CALLBACK read_memory_bytes(INIT_ONCE *once, void *bytes, void **unused)
{
    (void)once, (void)unused;
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    *(uint64_t *)bytes = GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : UINT64_MAX;
    return TRUE;
}

/* Asked once, because under Wine a thread that races the first call is told 0. */
uint64_t mp_os_memory_bytes(void)
{
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    static uint64_t bytes;
    InitOnceExecuteOnce(&once, read_memory_bytes, &bytes, NULL);
    return bytes;
}

/* Only the set-up API knows, and only speed depends on it. */
int mp_os_pci_node(int domain, int bus, int device)
{
    (void)domain, (void)bus, (void)device;
    return MP_NO_NODE;
}

/* Huge pages take a privilege that ordinary accounts lack. */
void *mp_os_pages_map(size_t bytes, int node)
{
    (void)node;
    return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void mp_os_pages_unmap(void *memory, size_t bytes)
{
    (void)bytes;
    VirtualFree(memory, 0, MEM_RELEASE);
}

/* They were committed when mapped, no child can inherit them, and the driver faults them in. */
bool mp_os_pages_commit(void *memory, size_t bytes, unsigned threads)
{
    (void)memory, (void)bytes, (void)threads;
    return true;
}
