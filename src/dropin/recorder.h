/* The drop-in's recording: its start around the program's cuInit, its thread, and its end. */
#ifndef MILLPOND_DROPIN_RECORDER_H
#define MILLPOND_DROPIN_RECORDER_H

/* Before the driver starts, which the tracer needs. Without MILLPOND_RECORD it does nothing. */
void mp_recorder_prepare(void);

/* Once the driver is open. */
void mp_recorder_start(void);

#endif
