#include "os/memory.h"

#include "os/windows_text.h"

uint64_t mp_os_memory_bytes(void)
{
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : UINT64_MAX;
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
