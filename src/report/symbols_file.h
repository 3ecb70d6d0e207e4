/* A recorded module's file on this machine, with its separate debugging file if it has one. */
#ifndef MILLPOND_REPORT_SYMBOLS_FILE_H
#define MILLPOND_REPORT_SYMBOLS_FILE_H

#include "report/recording.h"

/* Its texts belong to the file. */
struct mp_source {
    /* Mangled where the file has it so; or NULL. */
    const char *symbol;
    const char *file;
    unsigned line;
};

struct mp_code_file;

/* Why a file was not opened, to follow its name in a sentence. */
extern const char mp_code_file_excuse[];

/* NULL if it is gone, or is not what ran at that time: nanoseconds since 1970, or 0 if unknown. */
struct mp_code_file *mp_code_file_open(const struct mp_module *module, uint64_t calendar_time);
void mp_code_file_close(struct mp_code_file *file);

/* Innermost first. Writes at least one, whose texts may be NULL, and returns how many. */
size_t mp_code_file_look_up(struct mp_code_file *file, uint64_t address, struct mp_source *found,
                            size_t capacity);

/* Whether the library is linked into it. */
bool mp_code_file_has_millpond(const struct mp_code_file *file);

#endif
