/* What ran on the GPU, through CUPTI. Where that cannot be had, a note says why. */
#ifndef MILLPOND_DROPIN_TRACER_H
#define MILLPOND_DROPIN_TRACER_H

/* Before the driver starts. The rest do nothing unless this has succeeded. */
void mp_tracer_start(void);

/* Writes what is complete. It does not wait for the GPU. */
void mp_tracer_flush(void);

/* Writes all that there is, at exit. */
void mp_tracer_finish(void);

/* The same in a process that goes on, which then pays nothing more for tracing. */
void mp_tracer_stop(void);

#endif
