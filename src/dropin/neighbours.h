/* The other processes on each device, through NVML. One thread at a time calls these. */
#ifndef MILLPOND_DROPIN_NEIGHBOURS_H
#define MILLPOND_DROPIN_NEIGHBOURS_H

/* Before the process has a context. Without NVML it leaves a note. */
void mp_neighbours_start(void);

/* Writes what has changed on the devices that the process uses. */
void mp_neighbours_look(void);

#endif
