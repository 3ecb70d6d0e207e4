/* NVIDIA's optional libraries. */
#ifndef MILLPOND_DROPIN_OPTIONAL_H
#define MILLPOND_DROPIN_OPTIONAL_H

/*
 * A loaded library whose file name starts with `name`, or else the first of `paths` that loads,
 * which end with NULL. Returns NULL if there is none. On the emulator it loads nothing new, since
 * NVIDIA's libraries would talk past it.
 */
void *mp_optional_open(const char *name, const char *const *paths);

#endif
