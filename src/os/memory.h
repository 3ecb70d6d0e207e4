/* Host memory in whole pages, and where on the machine it lies. */
#ifndef MILLPOND_OS_MEMORY_H
#define MILLPOND_OS_MEMORY_H

#include "os/size.h"

#include <stddef.h>

/* No supported system has larger ordinary pages. */
#define MP_HOST_PAGE (64 * MP_KIB)
#define MP_HUGE_PAGE (2 * MP_MIB)

#define MP_NO_NODE (-1)

uint64_t mp_os_memory_bytes(void);

/* The NUMA node that a PCI device is attached to, or MP_NO_NODE. */
int mp_os_pci_node(int domain, int bus, int device);

/*
 * Maps a multiple of MP_HOST_PAGE, in huge pages where it can, or returns NULL. It prefers `node`,
 * unless the process has a NUMA policy of its own.
 */
void *mp_os_pages_map(size_t bytes, int node);
void mp_os_pages_unmap(void *memory, size_t bytes);

/*
 * Readies mapped pages for pinning: makes them resident, on up to `threads` threads, and keeps them
 * out of forked children.
 */
bool mp_os_pages_commit(void *memory, size_t bytes, unsigned threads);

/* A memcpy whose target is not worth caching. Follow it with mp_os_stream_end. */
void mp_os_stream(void *target, const void *source, size_t bytes);
void mp_os_stream_end(void);

#endif
