/* The MILLPOND_* environment variables. */
#ifndef MILLPOND_POOL_VARIABLES_H
#define MILLPOND_POOL_VARIABLES_H

#include "millpond.h"

#include <stdbool.h>

/* Fills every option with its variable, or with its built-in default if that is unset or empty. */
millpond_status mp_variables_read(millpond_options *options);

/* MILLPOND_CHECK, which is no option, because it cannot change once a block exists. */
millpond_status mp_check_variable_read(bool *is_on);

#define MP_MOST_COPY_THREADS 64

/* The same for MILLPOND_HOST. */
millpond_status mp_host_variables_read(millpond_options *options);

#endif
