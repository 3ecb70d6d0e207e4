/* The private folder of links through which a program loads the drop-in and the real driver. */
#ifndef MILLPOND_CLI_LINKS_H
#define MILLPOND_CLI_LINKS_H

#include "cli/path.h"
#include "trace/problem.h"

/*
 * Finds or makes the folder for these two absolute paths. No other user can change it, and its
 * path can stand in LD_PRELOAD and LD_LIBRARY_PATH. Any number of processes may call this at once.
 */
bool mp_links_make(const char *dropin, const char *driver, struct mp_path *folder,
                   struct mp_problem *problem);

#endif
