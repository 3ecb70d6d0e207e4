/* Numbers and text in a trace's cells. */
#include "support.h"

#include "trace/escape.h"
#include "trace/number.h"

static void every_spelling_gives_the_exact_value(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t value;
    } cases[] = {
        {"0", 0},
        {"007", 7},
        {"+12", 12},
        {"0x7fAb", 0x7fab},
        {"18446744073709551615", UINT64_MAX},
        {"4096.0", 4096},
        {"4096,000", 4096},
        {"0.000", 0},
        {"1,234,567", 1234567},
        {"1.234.567,00", 1234567},
        {"1,234.000", 1234},
        {"1 234 567", 1234567},
        {"1\u00a0234", 1234},
        {"1\u202f234,0", 1234},
        {"1'234", 1234},
        {"1.2E+06", 1200000},
        {"4.096e3", 4096},
        {"4,096E+03", 4096},
        {"1200e-2", 12},
        {"9.007199254740993e15", 9007199254740993},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct mp_number number;
        const char *complaint = mp_number_parse(cases[i].text, &number);
        if (complaint)
            fail_msg("%s %s", cases[i].text, complaint);
        assert_int_equal(number.value, cases[i].value);
    }
}

static void anything_else_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "not a number"},
        {"0x", "not a number"},
        {"12kB", "not a number"},
        {"1e", "not a number"},
        {"nan", "not a number"},
        {"1,23,456", "not a number"},
        {"1,234,5", "not a number"},
        {"1 2", "not a number"},
        {"-5", "negative"},
        {"1.5", "not a whole"},
        {"0.125", "not a whole"},
        {"1234,567", "not a whole"},
        {"1.2345e3", "not a whole"},
        {"15e-1", "not a whole"},
        {"1e999", "too large"},
        {"18446744073709551616", "too large"},
        {"0x10000000000000000", "too large"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct mp_number number;
        const char *complaint = mp_number_parse(cases[i][0], &number);
        assert_contains(complaint ? complaint : cases[i][0], cases[i][1]);
    }
}

static void a_lone_mark_is_settled_by_the_rest_of_the_file(void **state)
{
    (void)state;
    static const char *const files[] = {
        HEADER "alloc,a,\"4,096\",0\n",
        "op;id;bytes;stream\nalloc;a;4.096;0\nalloc;b;1.048.576;0\n",
        "op;id;bytes;stream\nalloc;a;4.096;0\nalloc;b;512,00;0\n",
        "op\tid\tbytes\tstream\nalloc\ta\t4,096\t0\nalloc\tb\t1,048,576\t0\n",
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        struct mp_trace trace = read_trace(files[i]);
        assert_int_equal(trace.steps[0].bytes, 4096);
        mp_trace_release(&trace);
    }
}

static void a_lone_mark_is_never_guessed(void **state)
{
    (void)state;
    static const char *const files[] = {
        HEADER "alloc,a,512.000,0\n",
        "op;id;bytes;stream\nalloc;a;512,000;0\n",
        HEADER "alloc,a,\"512,000\",0\nalloc,b,\"4096,000\",0\n",
        "op;id;bytes;stream\nalloc;a;512.000;0\nalloc;b;1.048.576;0\nalloc;c;4096.0;0\n",
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        struct mp_trace trace;
        struct mp_problem problem;
        assert_false(try_reading(files[i], strlen(files[i]), &trace, &problem));
        assert_int_equal(problem.line, 2);
        assert_contains(problem.cause, "000\" may have thousands or decimals");
    }
}

static void an_exponent_that_supplies_digits_is_noted(void **state)
{
    (void)state;
    struct mp_trace trace = read_trace(HEADER "alloc,a,4.096E+03,0\nalloc,b,1.2E+06,0\n");
    assert_int_equal(trace.rounded_line, 3);
    mp_trace_release(&trace);
}

static void quoted_text_is_safe_and_short(void **state)
{
    (void)state;
    assert_string_equal(mp_quote("caf\u00e9").text, "\"caf\u00e9\"");
    assert_string_equal(mp_quote("\x1b[2J\n").text, "\"\\x1b[2J\\x0a\"");
    assert_string_equal(mp_quote("\xff \xc0\x80 \xe2\x82").text, "\"\\xff \\xc0\\x80 \\xe2\\x82\"");
    assert_string_equal(mp_quote("\xc2\x9b\xed\xa0\x80").text, "\"\\xc2\\x9b\\xed\\xa0\\x80\"");
    char long_text[500] = "";
    memset(long_text, '\x01', sizeof long_text - 1);
    assert_contains(mp_quote(long_text).text, "\\x01...\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_exact_value),
        cmocka_unit_test(anything_else_is_refused_with_its_cause),
        cmocka_unit_test(a_lone_mark_is_settled_by_the_rest_of_the_file),
        cmocka_unit_test(a_lone_mark_is_never_guessed),
        cmocka_unit_test(an_exponent_that_supplies_digits_is_noted),
        cmocka_unit_test(quoted_text_is_safe_and_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
