#include "report/html.h"

bool mp_report_write_html(FILE *file, const struct mp_report *report)
{
    (void)report;
    return fputs("<!DOCTYPE html>\n<title>Millpond</title>\n", file) >= 0 && fflush(file) == 0;
}
