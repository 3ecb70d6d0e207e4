#include "os/lines.h"

#include <inttypes.h>
#include <stdio.h>

void mp_os_name_call(const void *address, char *text, size_t capacity)
{
    uint64_t call = (uintptr_t)address - 1;
    struct mp_os_module module;
    if (!mp_os_module_at(call, &module)) {
        snprintf(text, capacity, "0x%" PRIx64, call);
        return;
    }
    struct mp_os_source source = {"", ""};
    mp_os_look_up(&module, call, &source);
    const char *space = *source.function ? " " : "";
    if (*source.line)
        snprintf(text, capacity, "%s%s%s", source.function, space, source.line);
    else
        snprintf(text, capacity, "%s%s%s+0x%" PRIx64, source.function, space, module.path,
                 call - module.bias);
}
