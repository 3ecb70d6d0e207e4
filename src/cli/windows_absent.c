/* The commands that put the drop-in between a program and its driver, which takes Linux's loader.
 */
#include "cli/commands.h"
#include "cli/options.h"

static enum mp_exit refuse(const char *command)
{
    mp_print_failure(command, "this command needs Linux. On Windows, link the program with "
                              "Millpond, set MILLPOND_RECORD=FILE.mpr and use `millpond report`.");
    return MP_EXIT_WRAPPER_FAILED;
}

enum mp_exit mp_run_command(char **arguments)
{
    return refuse(*arguments);
}

enum mp_exit mp_explain_command(char **arguments)
{
    return refuse(*arguments);
}
