/* The layouts of a trace. Each function reads all the rows under its header. */
#ifndef MILLPOND_TRACE_LAYOUTS_H
#define MILLPOND_TRACE_LAYOUTS_H

#include "trace/reader.h"

extern const struct mp_header mp_calls_header;
bool mp_read_calls(struct mp_reader *reader);

extern const struct mp_header mp_rmm_header;
bool mp_read_rmm(struct mp_reader *reader);

extern const struct mp_header mp_lifetimes_header;
bool mp_read_lifetimes(struct mp_reader *reader);

#endif
