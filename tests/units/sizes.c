/* Sizes as people write them in variables and options. */
#include "support/suite.h"

static uint64_t parsed(const char *text)
{
    uint64_t bytes = 0;
    expect(mp_size_parse(text, &bytes), "\"%s\" was refused", text);
    return bytes;
}

TEST_ALONE(a_size_has_a_binary_or_a_decimal_unit)
{
    expect_equal(parsed("12b"), 12);
    expect_equal(parsed("2K"), 2 * MP_KIB);
    expect_equal(parsed("2Ki"), 2 * MP_KIB);
    expect_equal(parsed("2kB"), 2000);
    expect_equal(parsed(" 1.5 GiB "), 1536 * MP_MIB);
    expect_equal(parsed("0.25TB"), 250000000000);
    expect_equal(parsed("18446744073709551615"), UINT64_MAX);
}

/* The last three have bytes of UTF-8, which are negative only where char is signed. */
TEST_ALONE(what_is_no_size_or_too_large_is_refused)
{
    static const char *const texts[] = {
        "",          "-1",       "1.5",        "1.G",      "1iB", "1GiBs", "18446744073709551616",
        "16777216T", "\xc2\xb2", "1\xc2\xa0G", "1\xcb\x87"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        uint64_t bytes = 0;
        expect(!mp_size_parse(texts[i], &bytes), "\"%s\" was accepted", texts[i]);
    }
}
