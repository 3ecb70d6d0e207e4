/* `millpond cost`: what each allocation in turn takes from the device. */
#ifndef MILLPOND_CLI_COST_H
#define MILLPOND_CLI_COST_H

#include "cli/commands.h"

enum mp_exit mp_cost_command(char **arguments);

#endif
