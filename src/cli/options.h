/* What the commands' option parsers share. */
#ifndef MILLPOND_CLI_OPTIONS_H
#define MILLPOND_CLI_OPTIONS_H

/*
 * Returns the value of `NAME VALUE` or `NAME=VALUE` at *next, "" if it is missing, or NULL if the
 * option is not NAME. Leaves *next at the last argument that it used.
 */
const char *mp_option_value(char ***next, const char *name);

#endif
