/*
 * Drives one headless Chromium through a pair of pipes, with no socket. It can resolve no host
 * name, and opens only the pages that are written here. Whatever goes wrong fails the current test:
 * a script's error, a refusal by the page's policy, a dialog, or a request for anything but the
 * page.
 */
#ifndef MILLPOND_TESTS_PAGE_BROWSER_H
#define MILLPOND_TESTS_PAGE_BROWSER_H

#include "report/report.h"

void browser_start(const char *program);
void browser_stop(void);

/* Writes the report's page, and loads it in a window of this width. */
void browser_show(const struct mp_report *report, int width);

/*
 * Fails unless a JavaScript expression is true. Beside the page's own names it may use `one` and
 * `all` of a selector, `textOf` one, `colours` of a canvas, and `picture` of a canvas.
 */
__attribute__((format(printf, 1, 2))) void browser_expect(const char *format, ...);

/* Fails unless the text of the first element that matches holds `text`. */
void browser_expect_text(const char *selector, const char *text);

/* Clicks with the mouse, at these shares of the element's width and height. */
void browser_click(const char *selector, double across, double down);
void browser_drag(const char *selector, double from_across, double to_across);

/* Focuses the element, and presses a key such as "ArrowLeft" or "Enter". */
void browser_press(const char *selector, const char *key);

/* Whether a script that is put into the page is refused. */
bool browser_refuses_scripts(void);

#endif
