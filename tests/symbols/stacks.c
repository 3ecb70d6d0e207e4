/* Origins of real stacks, from files with all, some or none of their names. */
#include "scene.h"
#include "support/texts.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static void assert_own_line(struct scene *scene, const char *function)
{
    const struct mp_origin *origin = origin_of(scene);
    assert_string_equal(origin->place.function, function);
    assert_contains(origin->place.file, "/program.cpp");
    assert_int_equal(origin->place.line, scene->line);
    assert_null(mp_symbols_missing(scene->symbols));
}

static void the_origin_is_the_programs_own_line(void **state)
{
    (void)state;
    static const char *const programs[] = {"subject_plain", "subject_fixed", "subject_split",
                                           "subject_other"};
    static const char *const scenes[][2] = {{"inlined", "images::load_pixels"},
                                            {"template", "images::Image<float, 3>::create"},
                                            {"function", "through_function"},
                                            {"lookalike", "cudaCheckedMalloc"},
                                            {"stub", "main"},
                                            {"millpond", "main"}};
    for (size_t i = 0; i < COUNT(programs); i++) {
        for (size_t j = 0; j < COUNT(scenes); j++) {
            struct scene *scene = play(programs[i], scenes[j][0]);
            assert_own_line(scene, scenes[j][1]);
            assert_string_equal(origin_of(scene)->library, programs[i]);
            assert_string_equal(origin_of(scene)->framework, "");
        }
    }
}

static void a_lambda_is_named_by_its_function(void **state)
{
    (void)state;
    struct scene *scene = play("subject_plain", "lambda");
    const struct mp_place *place = &origin_of(scene)->place;
    assert_contains(place->function, "in_lambda::");
    assert_int_equal(place->line, scene->line);
}

static void a_kernel_that_ran_is_not_its_own_origin(void **state)
{
    (void)state;
    struct scene *scene = play("subject_plain", "kernel");
    assert_string_equal(origin_of(scene)->place.function, "sharpen");
    static char *texts[] = {"", "_Z7sharpeni"};
    static struct mp_recorded_work work = {.name = 1, .kind = MP_WORK_KERNEL};
    scene->recording.texts.items = texts;
    scene->recording.texts.count = COUNT(texts);
    scene->recording.work.items = &work;
    scene->recording.work.count = 1;
    assert_own_line(scene, "main");
    assert_string_equal(mp_kernel_name(scene->symbols, 1), "sharpen");
}

static void places_are_innermost_first_with_the_inlined(void **state)
{
    (void)state;
    static const char *const functions[] = {"cuMemAlloc",   "libcudart_static_4f2a",
                                            "cudaMalloc",   "images::load_pixels",
                                            "images::load", "main"};
    struct scene *scene = play("subject_plain", "inlined");
    origin_of(scene);
    struct mp_place places[COUNT(functions)];
    assert_int_equal(mp_places_of(scene->symbols, 1, places, COUNT(places)), COUNT(places));
    for (size_t i = 0; i < COUNT(places); i++)
        assert_string_equal(places[i].function, functions[i]);
    assert_int_equal(places[4].line, scene->line + 5);
    assert_int_equal(mp_places_of(scene->symbols, 1, places, 4), 4);
    assert_int_equal(mp_places_of(scene->symbols, 0, places, 4), 0);
    assert_string_equal(mp_origin_of(scene->symbols, 0)->place.function, "unknown");
}

static void the_symbol_table_serves_without_debugging_information(void **state)
{
    (void)state;
    static const char *const programs[] = {"subject_named", "subject_nameless"};
    for (size_t i = 0; i < COUNT(programs); i++) {
        const struct mp_place *place = &origin_of(play(programs[i], "template"))->place;
        assert_string_equal(place->function, "images::Image<float, 3>::create");
        assert_string_equal(place->file, "");
        assert_int_equal(place->line, 0);
    }
}

static void a_stripped_file_gives_addresses(void **state)
{
    (void)state;
    struct scene *scene = play("subject_stripped", "inlined");
    assert_contains(origin_of(scene)->place.function, "subject_stripped+0x");
    assert_null(mp_symbols_missing(scene->symbols));
}

static void a_framework_is_named_and_speaks_only_for_an_interpreter(void **state)
{
    (void)state;
    struct scene *scene = play("subject_plain", "framework");
    assert_own_line(scene, "main");
    assert_string_equal(origin_of(scene)->framework, "PyTorch");

    const struct mp_origin *origin = origin_of(play("python3", "framework"));
    assert_string_equal(origin->place.function, "at::native::add");
    assert_string_equal(origin->framework, "PyTorch");
    assert_string_equal(origin->library, "libtorch_subject.so");
    assert_string_equal(origin_of(play("python3", "inlined"))->place.module, "python3");
}

static void assert_refused(struct scene *scene, const char *path)
{
    scene->program->path = path;
    const struct mp_place *place = &origin_of(scene)->place;
    assert_contains(place->function, "+0x");
    assert_string_equal(place->file, "");
    assert_string_equal(mp_symbols_missing(scene->symbols), path);
}

static void a_file_that_is_gone_or_changed_gives_no_names(void **state)
{
    (void)state;
    struct scene *scene = play("subject_plain", "inlined");
    assert_refused(scene, SUBJECT_FOLDER "/subject_fixed");
    assert_refused(scene, SUBJECT_FOLDER "/subject_other");
    assert_refused(scene, SUBJECT_FOLDER "/gone \033[2J%s\xff");
    assert_refused(scene, SUBJECT_FOLDER);
    assert_refused(scene, __FILE__);

    char folder[] = "/tmp/millpond-symbols-XXXXXX";
    assert_non_null(mkdtemp(folder));
    char pipe[sizeof folder + sizeof "/pipe"];
    snprintf(pipe, sizeof pipe, "%s/pipe", folder);
    assert_int_equal(mkfifo(pipe, 0600), 0);
    assert_refused(scene, pipe);
    unlink(pipe);
    rmdir(folder);
}

static void a_file_without_a_build_id_must_be_older_than_the_run(void **state)
{
    (void)state;
    struct scene *scene = play("subject_other", "inlined");
    scene->recording.calendar_time = ((uint64_t)time(NULL) + 1) * 1000000000;
    assert_own_line(scene, "images::load_pixels");
    scene->recording.calendar_time = 1;
    assert_refused(scene, scene->program->path);
}

static void frames_outside_all_code_are_passed_over(void **state)
{
    (void)state;
    struct scene *scene = play("subject_plain", "inlined");
    scene->frames[0] = 0x1234;
    scene->frames[1] |= ((uint64_t)1 << MP_FRAME_ADDRESS_BITS) - 1;
    assert_own_line(scene, "images::load_pixels");
    scene->stacks[1].count = 1;
    assert_string_equal(origin_of(scene)->place.function, "0x1234");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_origin_is_the_programs_own_line),
        cmocka_unit_test(a_lambda_is_named_by_its_function),
        cmocka_unit_test(a_kernel_that_ran_is_not_its_own_origin),
        cmocka_unit_test(places_are_innermost_first_with_the_inlined),
        cmocka_unit_test(the_symbol_table_serves_without_debugging_information),
        cmocka_unit_test(a_stripped_file_gives_addresses),
        cmocka_unit_test(a_framework_is_named_and_speaks_only_for_an_interpreter),
        cmocka_unit_test(a_file_that_is_gone_or_changed_gives_no_names),
        cmocka_unit_test(a_file_without_a_build_id_must_be_older_than_the_run),
        cmocka_unit_test(frames_outside_all_code_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
