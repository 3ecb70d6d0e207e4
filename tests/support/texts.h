/* Assertions on what a program has printed. */
#ifndef MILLPOND_TESTS_TEXTS_H
#define MILLPOND_TESTS_TEXTS_H

void assert_contains(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);

#endif
