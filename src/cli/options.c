#include "cli/options.h"

#include <string.h>

const char *mp_option_value(char ***next, const char *name)
{
    const char *argument = **next;
    size_t length = strlen(name);
    if (strncmp(argument, name, length) != 0)
        return NULL;
    if (argument[length] != '\0')
        return argument[length] == '=' ? argument + length + 1 : NULL;
    return (*next)[1] ? *++*next : "";
}
