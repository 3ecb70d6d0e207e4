/* What a trace promises to the passes that replay it, whatever it was read from. */
#ifndef MILLPOND_TESTS_TRACE_MODEL_H
#define MILLPOND_TESTS_TRACE_MODEL_H

#include "trace/trace.h"

void expect_sound_trace(const struct mp_trace *trace);

#endif
