/* CUPTI's activity records. Its CUDA types cannot stand beside ours, so they stay in one file. */
#ifndef MILLPOND_DROPIN_ACTIVITY_H
#define MILLPOND_DROPIN_ACTIVITY_H

#include <stdint.h>

struct CUctx_st;
struct CUstream_st;

/* Returns NULL, or why it cannot trace. The rest need it to have succeeded. */
const char *mp_cupti_start(void *library);

/* 0 if CUPTI does not know the stream. */
uint32_t mp_cupti_stream_number(struct CUctx_st *context, struct CUstream_st *stream);

void mp_cupti_flush(void);
void mp_cupti_finish(void);
void mp_cupti_disable(void);

#endif
