/* The options and the limit that all host pools share. */
#ifndef MILLPOND_HOST_LIMIT_H
#define MILLPOND_HOST_LIMIT_H

#include "host/books.h"

/* Replaces the options of MILLPOND_HOST. None may be zero. */
void mp_host_configure(const millpond_options *complete);

/* What the limit, and the size of the machine, still allow. */
uint64_t mp_host_room(void);
uint64_t mp_host_capacity(void);

/* Counts `bytes` as held, unless there is no room. */
bool mp_host_charge(uint64_t bytes);
void mp_host_note_peak(void);

#endif
