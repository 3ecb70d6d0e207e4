/* Files in, steps out: the layouts, the forms that a file may take, and the bad ones. */
#include "support.h"

#include "trace/row.h"

#include <inttypes.h>
#include <stdlib.h>

#define RMM_HEADER "Thread,Time,Action,Pointer,Size,Stream\n"
#define SAMPLE HEADER "alloc,1,4096,0\nalloc,2,100,7\nfree,1,4096,7\n"
#define SAMPLE_STEPS "+0:4096@0 +1:100@1 -0:4096@1 "

/* Steps are written as +BLOCK:BYTES@STREAM, or with a minus for a free. Releases the trace. */
static void assert_steps(struct mp_trace trace, const char *expected)
{
    char text[512] = "";
    for (size_t i = 0; i < trace.step_count; i++) {
        const struct mp_step *step = &trace.steps[i];
        size_t length = strlen(text);
        snprintf(text + length, sizeof text - length, "%c%u:%" PRIu64 "@%u ",
                 step->is_free ? '-' : '+', step->block, step->bytes, step->stream);
    }
    mp_trace_release(&trace);
    assert_string_equal(text, expected);
}

static void assert_refused(const char *bytes, size_t length, uint32_t line, const char *cause)
{
    struct mp_trace trace;
    struct mp_problem problem;
    if (try_reading(bytes, length, &trace, &problem))
        fail_msg("accepted:\n%.200s", bytes);
    assert_contains(problem.cause, cause);
    assert_int_equal(problem.line, line);
    assert_null(trace.steps);
}

static void calls_are_resolved_to_blocks_and_streams(void **state)
{
    (void)state;
    struct mp_trace trace = read_trace(HEADER "alloc,image,300,copy\nalloc,16,50,main\n"
                                              "free,image,300,main\nalloc,image,20,copy\n"
                                              "free,0x10,,\nalloc,none,0,main\nfree,none,0,main\n");
    assert_int_equal(trace.peak_requested_bytes, 350);
    assert_int_equal(trace.block_count, 3);
    assert_int_equal(trace.stream_count, 2);
    assert_int_equal(trace.unknown_frees, 0);
    assert_int_equal(trace.steps[2].block_stream, 0);
    assert_int_equal(trace.steps[2].line, 4);
    assert_steps(trace, "+0:300@0 +1:50@1 -0:300@1 +2:20@0 -1:50@1 ");
}

static void frees_of_unknown_blocks_are_counted_and_skipped(void **state)
{
    (void)state;
    struct mp_trace trace = read_trace(HEADER "free,9,1,5\nalloc,1,8,0\nfree,1,8,0\nfree,1,8,0\n");
    assert_int_equal(trace.unknown_frees, 2);
    assert_int_equal(trace.first_unknown_free_line, 2);
    assert_steps(trace, "+0:8@0 -0:8@0 ");
}

static void lifetimes_free_first_at_equal_times(void **state)
{
    (void)state;
    struct mp_trace trace =
        read_trace("id,lower,upper,size\nb,5,9,20\na,0,5,10\nc,5,6,1\nnever,3,3,99\nd,0,9,0\n");
    assert_int_equal(trace.peak_requested_bytes, 21);
    assert_int_equal(trace.steps[0].line, 3);
    assert_steps(trace, "+0:10@0 -0:10@0 +1:20@0 +2:1@0 -2:1@0 -1:20@0 ");
}

static void rmm_pointers_may_be_reused_null_or_empty(void **state)
{
    (void)state;
    struct mp_trace trace =
        read_trace(RMM_HEADER "7,14:21:19.000001,allocate,0x7f00a000,256,0\n"
                              "7,14:21:19.000002,allocate,(nil),0,0\n"
                              "7,14:21:19.000003,allocate failure,(nil),999999,0\n"
                              "7,14:21:19.000004,free,(nil),0,0\n"
                              "7,14:21:19.000005,free,0x7f00a000,0,0\n"
                              "7,14:21:19.000006,free,0x7F00A000,256,0x55d0c0\n"
                              "7,14:21:19.000007,allocate,0x7f00a000,512,0x55d0c0\n"
                              "7,14:21:19.000008,free,0x7f00b000,16,0x0\n");
    assert_int_equal(trace.failed_allocations, 1);
    assert_int_equal(trace.unknown_frees, 1);
    assert_steps(trace, "+0:256@0 -0:256@1 +1:512@1 ");
}

static void rmm_default_streams_keep_their_meaning(void **state)
{
    (void)state;
    assert_steps(read_trace(RMM_HEADER "1,t,allocate,0xa,1,0\n2,t,allocate,0xb,1,0x1\n"
                                       "1,t,allocate,0xc,1,0x2\n2,t,allocate,0xd,1,0x2\n"
                                       "1,t,allocate,0xe,1,0x2\n"),
                 "+0:1@0 +1:1@0 +2:1@1 +3:1@2 +4:1@1 ");
}

static void every_saved_form_gives_the_same_steps(void **state)
{
    (void)state;
    static const char *const forms[] = {
        SAMPLE,
        "\xEF\xBB\xBF" SAMPLE,
        SAMPLE "\x1A",
        "op,id,bytes,stream\r\nalloc,1,4096,0\r\nalloc,2,100,7\r\nfree,1,4096,7",
        "op,id,bytes,stream\ralloc,1,4096,0\ralloc,2,100,7\rfree,1,4096,7\r",
        "op;id;bytes;stream;;\nalloc;1;4096,00;0;;\n;;;;;\nalloc;2;100;7;;\nfree;1;4 096;7;;\n",
        "op\tid\tbytes\tstream\nalloc\t1\t4096\t0\nalloc\t2\t100\t7\nfree\t1\t\t7\n",
        "sep=:\nop:id:bytes:stream\nalloc:1:4096:0\nalloc:2:100:7\nfree:1:4096:7\n",
        "\"op\",\"id\",\"bytes\",\"stream\"\n\"alloc\",=\"1\",\"4,096\",\"0\"\n"
        "\"alloc\", \"2\" ,\"100\",\"7\"\n\"free\",\"1\",\"4096\",\"7\"\n",
        " OP , Id , BYTES , Stream\u00a0\nALLOC, 1, 4096, 0\nAlloc, 2, 100, 7\nFREE, 1.0, 4096, "
        "7\n",
        ",stream,note,bytes,id,op\n0,0,\"a, \"\"b\"\"\nc\",4096,1,alloc\n"
        "1,7,caf\xe9 5\",100,2,alloc\n2,7,,4096,1,free\n",
        "\"Run 3, of op\n\nid,size\n" SAMPLE "\n \n",
        "# op,id,bytes,stream\nalloc,1,4096,0\n# a, comment\nalloc,2,100,7\n"
        "\xEF\xBB\xBF" HEADER "free,1,4096,7\n",
    };
    for (size_t i = 0; i < COUNT(forms); i++)
        assert_steps(read_trace(forms[i]), SAMPLE_STEPS);
}

static size_t widen(const uint16_t *units, size_t unit_bytes, size_t low_byte, char *bytes)
{
    size_t length = 0;
    for (; *units; units++, length += unit_bytes) {
        memset(bytes + length, 0, unit_bytes);
        bytes[length + low_byte] = (char)*units;
        bytes[length + (low_byte ? low_byte - 1 : 1)] = (char)(*units >> 8);
    }
    return length;
}

static void wide_encodings_are_read_with_or_without_a_mark(void **state)
{
    (void)state;
    static const uint16_t marked[] = u"\uFEFF" SAMPLE;
    static const size_t encodings[][2] = {{2, 0}, {2, 1}, {4, 0}, {4, 3}};
    for (size_t i = 0; i < 2 * COUNT(encodings); i++) {
        char bytes[4 * COUNT(marked)];
        size_t length = widen(marked + i % 2, encodings[i / 2][0], encodings[i / 2][1], bytes);
        struct mp_trace trace;
        struct mp_problem problem;
        assert_true(try_reading(bytes, length, &trace, &problem));
        assert_steps(trace, SAMPLE_STEPS);
        assert_refused(bytes, length - 1, 4, "ends in the middle of a UTF-");
    }
}

static void wide_characters_reach_messages_intact(void **state)
{
    (void)state;
    char bytes[256];
    size_t length = widen(u"" HEADER "\u00e9\u20ac\U0001F986\xD800!,1,1,0\r\n", 2, 0, bytes);
    assert_refused(bytes, length, 2, "\"\u00e9\u20ac\U0001F986\uFFFD!\"");
}

static void a_bad_trace_gets_its_line_and_cause(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint32_t line;
        const char *cause;
    } cases[] = {
        {"", 1, "the file is empty"},
        {"alloc,1,8,0\n", 1, "no header; expected op,id,bytes,stream or"},
        {"Title\nop;id;size;stream\n", 2, "no column \"bytes\""},
        {"op,id,bytes,stream,ID\n", 1, "two columns are named \"id\""},
        {"op,id,bytes,stream,lower,upper,size\n", 1, "fits both"},
        {"\n" HEADER, 2, "nothing is allocated"},
        {"PK\x03\x04", 1, "save the trace as CSV"},
        {"\x1F\x8B\x08", 1, "gzip"},
        {HEADER "\r\n\rmove,1,8,0\n", 4, "op \"move\" is neither alloc nor free"},
        {HEADER "alloc,1,lots,0\n", 2, "bytes \"lots\" is not a number"},
        {HEADER "alloc,1,-8,0\n", 2, "is negative"},
        {HEADER "alloc,1,,0\n", 2, "bytes is empty"},
        {HEADER "alloc,,8,0\n", 2, "id is empty"},
        {HEADER "alloc,1,8,\n", 2, "stream is empty"},
        {HEADER "alloc,1,8,0\nalloc,2,40", 3, "ends before column \"stream\""},
        {HEADER "alloc,1,4,096,0\n", 2, "has 5 cells and the header only 4"},
        {HEADER "alloc,1,\"8,0\nfree,1,8,0\n", 2, "never closes"},
        {HEADER "alloc,1,\"8\"0,0\n", 2, "text follows a closing quote"},
        {HEADER "alloc,1,8,0\nalloc,1,8,0\n", 3,
         "id \"1\" is allocated again, but is live since line 2"},
        {HEADER "alloc,1,2e18,0\n", 2, "more than 1 EiB"},
        {HEADER "alloc,1,1e18,0\nalloc,2,1e18,0\n", 3, "total more than 1 EiB"},
        {"id,lower,upper,size\n1,5,4,8\n", 2, "upper \"4\" is less than lower"},
        {"id,lower,upper,size\n1,1,4,8\nTotal,1,4,8\n", 3, "marks a row of sums"},
        {RMM_HEADER "1,t,allocate,0xZZ,8,0\n", 2, "Pointer \"0xZZ\" is not a number"},
        {RMM_HEADER "1,t,allocate,(nil),8,0\n", 2, "is null"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(cases[i].text, strlen(cases[i].text), cases[i].line, cases[i].cause);
    assert_refused(HEADER "a\0b", sizeof HEADER + 2, 2, "not text");
}

/* The header, a start, and then `count` times the filler. */
static void assert_long_row_refused(const char *start, char filler, size_t count, const char *cause)
{
    static char text[2 * MP_MAX_LINE_BYTES];
    size_t length = (size_t)snprintf(text, sizeof text, HEADER "%s", start);
    memset(text + length, filler, count);
    assert_refused(text, length + count, 2, cause);
}

static void the_limits_are_enforced(void **state)
{
    (void)state;
    assert_long_row_refused("", 'x', MP_MAX_LINE_BYTES, "ends before column");
    assert_long_row_refused("", 'x', MP_MAX_LINE_BYTES + 1, "longer than 1 MiB");
    assert_long_row_refused("", ',', MP_MAX_CELLS, "more than 16384 cells");
    assert_long_row_refused("\"", '\n', MP_MAX_LINE_BYTES + 9, "does not close within 1 MiB");

    static char text[32 * MP_MAX_STREAMS] = HEADER;
    size_t length = strlen(text);
    for (int i = 0; i <= MP_MAX_STREAMS; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "alloc,b%d,1,%d\n", i, i);
    assert_refused(text, length, MP_MAX_STREAMS + 2, "at most 65536");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_are_resolved_to_blocks_and_streams),
        cmocka_unit_test(frees_of_unknown_blocks_are_counted_and_skipped),
        cmocka_unit_test(lifetimes_free_first_at_equal_times),
        cmocka_unit_test(rmm_pointers_may_be_reused_null_or_empty),
        cmocka_unit_test(rmm_default_streams_keep_their_meaning),
        cmocka_unit_test(every_saved_form_gives_the_same_steps),
        cmocka_unit_test(wide_encodings_are_read_with_or_without_a_mark),
        cmocka_unit_test(wide_characters_reach_messages_intact),
        cmocka_unit_test(a_bad_trace_gets_its_line_and_cause),
        cmocka_unit_test(the_limits_are_enforced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
