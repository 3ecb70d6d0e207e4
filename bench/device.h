/*
 * Device 0, through the driver alone, so that the harness builds without the toolkit. A call that
 * returns text returns NULL on success and the cause on failure.
 */
#ifndef MILLPOND_BENCH_DEVICE_H
#define MILLPOND_BENCH_DEVICE_H

#include <stdbool.h>

#include "driver/driver.h"

/* Opens the driver and makes the primary context current. */
const char *device_open(char *name, int name_capacity);

/* Makes that context current in another thread. */
const char *device_enter(void);

/* The name of a failure, or NULL for success. */
const char *device_cause(CUresult result);

/* Sets the function pointer at `call` to a call that the driver table lacks, if there is one. */
bool device_find_call(const char *name, void *call);

/* Compiles the small kernel. */
const char *device_load_kernel(void);

/* Launches it: one thread, which writes the block's first word. */
const char *device_launch_kernel(void *block, CUstream stream);

#endif
