/* Texts, modules and stacks. Each is written when first seen; 0 stands for none, or no memory. */
#ifndef MILLPOND_RECORD_TABLES_H
#define MILLPOND_RECORD_TABLES_H

#include <stdint.h>

/* A text that is too long for a record is cut. */
uint32_t mp_record_text(const char *text);

uint32_t mp_record_executable(void);

/* The calling thread's, less the innermost frames if they are in a library of Millpond's. */
uint32_t mp_record_stack(void);

#endif
