/* A thread that returns unused blocks, for a program that has stopped allocating and freeing. */
#ifndef MILLPOND_DROPIN_JANITOR_H
#define MILLPOND_DROPIN_JANITOR_H

/* Starts it, unless that has been done. Without it, unused blocks go at the next free. */
void mp_janitor_start(void);

#endif
