/*
 * The lines of a text file in UTF-8, UTF-16 or UTF-32, ended by LF, CRLF or CR, as UTF-8.
 * Eight-bit text passes unchanged, so any code page will do. The file is read once, forwards.
 */
#ifndef MILLPOND_TRACE_LINES_H
#define MILLPOND_TRACE_LINES_H

#include "trace/problem.h"

#include <stdio.h>

#define MP_MAX_LINE_BYTES (1 << 20)
#define MP_MAX_LINES 2000000000U

struct mp_lines {
    /* The current line, without its end, and its number from 1. */
    char text[MP_MAX_LINE_BYTES + 8];
    uint32_t number;

    FILE *file;
    struct mp_problem *problem;
    /* The file's first bytes, which were read to tell its encoding, and how many are consumed. */
    unsigned char start[4];
    size_t start_length;
    size_t start_used;
    unsigned unit_bytes;
    bool is_big_endian;
    bool follows_return;
};

/* `lines` must be zeroed. */
bool mp_lines_open(struct mp_lines *lines, FILE *file, struct mp_problem *problem);

/* Returns false at the end of the file, or with the problem set. */
bool mp_lines_next(struct mp_lines *lines);

#endif
