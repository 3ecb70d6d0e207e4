#include "dropin/optional.h"

#include "dropin/contract.h"
#include "os/os.h"
#include "os/process.h"

#include <stdlib.h>

static bool is_on_emulator(void)
{
    const char *reason = NULL;
    void *driver = mp_os_library_open(MP_DRIVER_LINK, &reason);
    return !driver || mp_os_library_find(driver, "millpond_emulator_violations");
}

void *mp_optional_open(const char *name, const char *const *paths)
{
    const char *reason = NULL;
    struct mp_os_module *loaded = malloc(sizeof *loaded);
    void *library = loaded && mp_os_module_named(name, loaded)
                        ? mp_os_library_open(loaded->path, &reason)
                        : NULL;
    free(loaded);
    for (; !library && *paths && !is_on_emulator(); paths++)
        library = mp_os_library_open(*paths, &reason);
    return library;
}
