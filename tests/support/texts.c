#include "support/texts.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

/* The text is printed apart, because cmocka cuts a long message short. */
void assert_contains(const char *text, const char *part)
{
    if (strstr(text, part))
        return;
    fputs(text, stderr);
    fail_msg("expected '%s' in the text above", part);
}

void assert_lacks(const char *text, const char *part)
{
    if (!strstr(text, part))
        return;
    fputs(text, stderr);
    fail_msg("did not expect '%s' in the text above", part);
}
