#include "report/text_lines.h"

#include "os/os.h"
#include "os/size.h"
#include "trace/escape.h"

#include <inttypes.h>
#include <stdarg.h>

#define ELLIPSIS "..."
#define ELLIPSIS_COLUMNS 3U
#define FILE_COLUMNS 26U
#define TAG_COLUMNS 16U

/* One character as it is shown. */
struct piece {
    char text[MP_PIECE_BYTES + 1];
    size_t source_bytes;
    unsigned columns;
};

/* East Asian scripts and emoji. The C library's answer would depend on the locale. */
static bool is_wide(uint32_t character)
{
    return (character >= 0x1100 && character < 0x1160) || character >= 0x2E80;
}

static struct piece first_piece(const char *text)
{
    struct piece piece = {.columns = 0};
    piece.source_bytes = (size_t)(mp_escape_next(text, piece.text) - text);
    uint32_t character = 0;
    for (const char *shown = piece.text; *shown;) {
        shown += mp_utf8_decode(shown, &character);
        piece.columns += is_wide(character) ? 2 : 1;
    }
    return piece;
}

/* Returns the end of what fits in *columns, and leaves there how many are spare. */
static const char *fit(const char *text, unsigned *columns)
{
    while (*text) {
        struct piece piece = first_piece(text);
        if (piece.columns > *columns)
            break;
        *columns -= piece.columns;
        text += piece.source_bytes;
    }
    return text;
}

static unsigned columns_of(const char *text)
{
    unsigned spare = MP_TEXT_COLUMNS;
    fit(text, &spare);
    return MP_TEXT_COLUMNS - spare;
}

static struct mp_phrase escape(const char *text, const char *end)
{
    struct mp_phrase phrase = {""};
    while (text < end) {
        struct piece piece = first_piece(text);
        mp_phrase_add(&phrase, "%s", piece.text);
        text += piece.source_bytes;
    }
    return phrase;
}

/* A word that would leave the line half empty is broken instead. */
static const char *line_end(const char *text, unsigned columns)
{
    const char *end = fit(text, &columns);
    for (const char *space = end; *end && space > text + (end - text) / 2; space--) {
        if (*space == ' ')
            return space;
    }
    return end;
}

void mp_say(struct mp_screen *screen, unsigned indent, const char *format, ...)
{
    char text[2 * sizeof(struct mp_phrase)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    unsigned margin = 0;
    for (const char *rest = text; *rest; margin = indent) {
        const char *end = line_end(rest, MP_TEXT_COLUMNS - margin);
        if (screen->file)
            fprintf(screen->file, "%*s%s\n", (int)margin, "", escape(rest, end).text);
        screen->lines++;
        rest = end + strspn(end, " ");
    }
}

void mp_say_gap(struct mp_screen *screen)
{
    if (screen->lines == 0)
        return;
    if (screen->file)
        fputc('\n', screen->file);
    screen->lines++;
}

void mp_phrase_add(struct mp_phrase *phrase, const char *format, ...)
{
    size_t length = strlen(phrase->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase->text + length, sizeof phrase->text - length, format, arguments);
    va_end(arguments);
}

struct mp_phrase mp_clip(const char *text, unsigned columns)
{
    unsigned spare = columns;
    const char *end = fit(text, &spare);
    if (!*end)
        return escape(text, end);
    spare = (unsigned)mp_excess(columns, ELLIPSIS_COLUMNS);
    struct mp_phrase phrase = escape(text, fit(text, &spare));
    mp_phrase_add(&phrase, ELLIPSIS);
    return phrase;
}

struct mp_phrase mp_cell(const char *text, unsigned columns)
{
    struct mp_phrase phrase = mp_clip(text, columns);
    mp_phrase_add(&phrase, "%*s", (int)mp_excess(columns, columns_of(phrase.text)), "");
    return phrase;
}

struct mp_phrase mp_place_phrase(const struct mp_place *place, const char *tag, unsigned columns)
{
    struct mp_phrase rest = {""};
    if (*place->file)
        mp_phrase_add(&rest, " at %s", mp_clip(mp_os_file_name(place->file), FILE_COLUMNS).text);
    else if (*place->module && strncmp(place->function, place->module, strlen(place->module)) != 0)
        mp_phrase_add(&rest, " in %s", mp_clip(place->module, FILE_COLUMNS).text);
    if (*place->file && place->line > 0)
        mp_phrase_add(&rest, ":%u", place->line);
    if (*tag)
        mp_phrase_add(&rest, " [%s]", mp_clip(tag, TAG_COLUMNS).text);
    struct mp_phrase phrase =
        mp_clip(place->function, (unsigned)mp_excess(columns, columns_of(rest.text)));
    mp_phrase_add(&phrase, "%s", rest.text);
    return phrase;
}

struct mp_amount mp_time_amount(uint64_t nanoseconds)
{
    static const struct {
        const char *name;
        /* How many make the next unit, and how many are shown before that one takes over. */
        double step;
        double most;
    } units[] = {{"ns", 1000, 999.5}, {"us", 1000, 999.5}, {"ms", 1000, 999.5},
                 {"s", 60, 120},      {"min", 60, 120},    {"h", 1, 1e9}};
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; value >= units[unit].most; unit++)
        value /= units[unit].step;
    int decimals = unit == 0 ? 0 : (value < 99.95) + (value < 9.995);
    struct mp_amount amount;
    snprintf(amount.text, sizeof amount.text, "%.*f %s", decimals, value, units[unit].name);
    return amount;
}

struct mp_amount mp_count_amount(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct mp_amount amount = {""};
    char *next = amount.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return amount;
}

struct mp_amount mp_noun_amount(uint64_t count, const char *noun)
{
    struct mp_amount amount = mp_count_amount(count);
    size_t length = strlen(amount.text);
    snprintf(amount.text + length, sizeof amount.text - length, " %s%s", noun,
             count == 1 ? "" : "s");
    return amount;
}

struct mp_amount mp_signed_size_amount(int64_t bytes)
{
    uint64_t magnitude = bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes;
    struct mp_amount amount;
    snprintf(amount.text, sizeof amount.text, "%s%s", bytes < 0 ? "-" : "",
             mp_size_format(magnitude).text);
    return amount;
}

struct mp_amount mp_process_name(const struct mp_recording *recording)
{
    struct mp_amount name;
    if (recording->rank >= 0)
        snprintf(name.text, sizeof name.text, "rank %" PRId32, recording->rank);
    else
        snprintf(name.text, sizeof name.text, "pid %" PRIu32, recording->pid);
    return name;
}
