/*
 * The pages that live blocks touch, as the program can count them. A request that fits the budget
 * must succeed, because every other page is wholly idle or about to be.
 */
#ifndef MILLPOND_TESTS_BUDGET_H
#define MILLPOND_TESTS_BUDGET_H

#include "support/accounts.h"

/* Under this limit all pages are of the smallest size. */
#define TIGHT_LIMIT (512 * MP_MIB)

/* Left out of the budget, since the driver tells of a graph's end in its own time. */
#define GRAPH_ROOM (24 * MP_MIB)

/* Sets aside the most that a block could take, unless that is too much. */
bool budget_reserve(size_t bytes);

/* Replaces a reservation by the block, or with NULL by nothing. */
void budget_settle(const void *ptr, size_t bytes);

/* Each owner counts. */
void budget_add_owner(const void *ptr, size_t bytes);
void budget_drop_owner(const void *ptr, size_t bytes);

#endif
