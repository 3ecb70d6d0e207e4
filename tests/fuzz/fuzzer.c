#include "fuzzer.h"

#include "os/os.h"
#include "trace/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    dprintf(STDERR_FILENO, "%s:%d: ", file, line);
    vdprintf(STDERR_FILENO, format, arguments);
    dprintf(STDERR_FILENO, "\n");
    va_end(arguments);
    abort();
}

void expect_order_at(const char *file, int line, const char *claim, uint64_t a, char order,
                     uint64_t b)
{
    bool holds = a == b || (order == '<' && a < b);
    if (!holds)
        fail_at(file, line, "%s is false for %" PRIu64 " and %" PRIu64, claim, a, b);
}

void skip_unless(bool condition)
{
    expect(condition, "a fuzzer cannot skip an input");
}

void retire_process(void)
{
    expect(false, "an input has changed the process for good");
}

void load_emulator(void)
{
    static void *library;
    const char *reason = NULL;
    if (!library)
        library = mp_os_library_open(EMULATOR_PATH, &reason);
    expect(library, "cannot load the emulator: %s", reason);
}

FILE *file_reading(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "rb");
    expect(file, "cannot read from memory");
    return file;
}

void output_open(struct output *output)
{
    output->file = open_memstream(&output->text, &output->length);
    expect(output->file, "cannot write to memory");
}

void output_close(struct output *output)
{
    expect(fclose(output->file) == 0, "cannot write to memory");
}

void expect_safe_text(const char *text)
{
    for (const char *at = text; *at;) {
        uint32_t character = 0;
        size_t length = mp_utf8_decode(at, &character);
        expect(length > 0 && (character == '\n' || !mp_character_is_unsafe(character)),
               "the output has unsafe text at %s", mp_quote(at).text);
        at += length;
    }
}

void expect_cause(const struct mp_problem *problem)
{
    expect(mp_problem_is_set(problem), "a refusal has no cause");
    expect_safe_text(problem->cause);
}
