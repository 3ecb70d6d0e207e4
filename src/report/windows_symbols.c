/* There is no libdw here, so no file is read, and calls go by module and offset. */
#include "report/symbols_file.h"

const char mp_code_file_excuse[] = "is not read on Windows";

struct mp_code_file *mp_code_file_open(const struct mp_module *module, uint64_t calendar_time)
{
    (void)module, (void)calendar_time;
    return NULL;
}

void mp_code_file_close(struct mp_code_file *file)
{
    (void)file;
}

size_t mp_code_file_look_up(struct mp_code_file *file, uint64_t address, struct mp_source *found,
                            size_t capacity)
{
    (void)file, (void)address, (void)capacity;
    *found = (struct mp_source){0};
    return 1;
}

bool mp_code_file_has_millpond(const struct mp_code_file *file)
{
    (void)file;
    return false;
}
