/* The private folder, and the loader's variables that name it. */
#include "support.h"

#include "dropin/contract.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define OTHER_USER 54321
#define RANKS 16

/* Finishes a run that prints LD_PRELOAD, and returns the folder of the one link in it. */
static struct mp_path folder_of(struct run *run)
{
    expect_exit(run, 0);
    struct mp_path folder;
    assert_true(mp_path_beside(&folder, run->output, ""));
    assert_string_equal(run->output + strlen(folder.text), "libcuda.so.1\n");
    folder.text[strlen(folder.text) - 1] = '\0';
    return folder;
}

static struct mp_path find_folder(void)
{
    struct run run = {.arguments = {PROBE, "print", "LD_PRELOAD"}};
    start_run(&run);
    return folder_of(&run);
}

static struct mp_path join(const char *folder, const char *name)
{
    struct mp_path path;
    assert_true(mp_path_join(&path, folder, name));
    return path;
}

static struct mp_path user_folder(void)
{
    char name[32];
    snprintf(name, sizeof name, "millpond-%u", geteuid());
    return join(TEMPORARY, name);
}

static void assert_link(const char *folder, const char *name, const char *target)
{
    struct mp_path found;
    assert_non_null(realpath(join(folder, name).text, found.text));
    assert_string_equal(found.text, in_scratch(target).text);
}

/* The folder that is used instead is keyed by this test's own copies, so no other run has it. */
static void assert_tmpdir_is_passed_over(void)
{
    struct mp_path folder = find_folder();
    assert_null(strstr(folder.text, in_scratch("").text));
    assert_link(folder.text, MP_DRIVER_LINK, DRIVER);
    remove_tree(folder.text);
}

static void the_folder_is_private_and_keeps_only_its_links(void **state)
{
    (void)state;
    struct mp_path folder = find_folder();
    assert_contains(folder.text, in_scratch(user_folder().text).text);
    struct stat status;
    assert_int_equal(lstat(folder.text, &status), 0);
    assert_int_equal(status.st_mode, S_IFDIR | 0700);

    static const char *const links[][2] = {
        {"libcuda.so.1", DROPIN}, {"libcuda.so", DROPIN}, {MP_DRIVER_LINK, DRIVER}};
    for (size_t i = 0; i < COUNT(links); i++) {
        assert_link(folder.text, links[i][0], links[i][1]);
        assert_int_equal(unlink(join(folder.text, links[i][0]).text), 0);
    }
    assert_int_equal(rmdir(folder.text), 0);
}

static void many_ranks_at_once_share_one_folder(void **state)
{
    (void)state;
    static struct run runs[RANKS];
    for (size_t i = 0; i < RANKS; i++) {
        runs[i] = (struct run){.arguments = {PROBE, "print", "LD_PRELOAD"}};
        start_run(&runs[i]);
    }
    struct mp_path first = folder_of(&runs[0]);
    for (size_t i = 1; i < RANKS; i++)
        assert_string_equal(folder_of(&runs[i]).text, first.text);
}

static void each_driver_has_its_own_folder(void **state)
{
    (void)state;
    struct mp_path first = find_folder();
    copy_file(DRIVER, "other/libcuda.so.1");
    setenv("LD_LIBRARY_PATH", "other", 1);
    assert_link(find_folder().text, MP_DRIVER_LINK, "other/libcuda.so.1");
    assert_link(first.text, MP_DRIVER_LINK, DRIVER);
}

static void existing_lists_survive_even_in_nested_runs(void **state)
{
    (void)state;
    struct mp_path folder = find_folder();
    char expected[3 * MP_PATH_CAPACITY];
    snprintf(expected, sizeof expected, "libm.so.6:%s/libcuda.so.1\n%s:" DRIVER_FOLDER "\n",
             folder.text, folder.text);
    struct run runs[] = {
        {.arguments = {PROBE, "print", "LD_PRELOAD", "LD_LIBRARY_PATH"}},
        {.arguments = {COMMAND, "run", PROBE, "print", "LD_PRELOAD", "LD_LIBRARY_PATH"}},
    };
    for (size_t i = 0; i < COUNT(runs); i++) {
        runs[i].variables[0] = "LD_PRELOAD=libm.so.6";
        runs[i].variables[1] = "ASAN_OPTIONS=verify_asan_link_order=0";
        run_command(&runs[i], 0);
        assert_string_equal(runs[i].output, expected);
    }
}

static void an_inner_run_of_another_install_replaces_the_dropin(void **state)
{
    (void)state;
    copy_file(COMMAND, "other/bin/millpond");
    copy_file(DROPIN, "other/lib/millpond/dropin/libcuda.so.1");
    struct run run = {.arguments = {"other/bin/millpond", "run", PROBE, "print", "LD_PRELOAD"}};
    start_run(&run);
    struct mp_path folder = folder_of(&run);
    assert_link(folder.text, "libcuda.so.1", "other/lib/millpond/dropin/libcuda.so.1");
    assert_link(folder.text, MP_DRIVER_LINK, DRIVER);
}

/* Only a preloaded driver can be found on every machine with no library path. */
static void an_empty_library_path_gains_no_empty_entry(void **state)
{
    (void)state;
    assert_int_equal(symlink(DRIVER, "driver.so"), 0);
    struct mp_path folder = find_folder();
    setenv("LD_LIBRARY_PATH", "", 1);
    struct run run = {
        .arguments = {PROBE, "print", "LD_LIBRARY_PATH"},
        .variables = {"LD_PRELOAD=./driver.so", "ASAN_OPTIONS=verify_asan_link_order=0"}};
    run_command(&run, 0);
    assert_memory_equal(run.output, folder.text, strlen(folder.text));
    assert_string_equal(run.output + strlen(folder.text), "\n");
}

static void a_tmpdir_that_the_loader_would_misread_is_passed_over(void **state)
{
    (void)state;
    static const char *const names[] = {"a b", "a:b", "a;b", "$LIB"};
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_int_equal(mkdir(names[i], 0700), 0);
        setenv("TMPDIR", names[i], 1);
        assert_tmpdir_is_passed_over();
    }
}

static void a_parent_that_others_can_change_is_passed_over(void **state)
{
    (void)state;
    assert_int_equal(chmod(TEMPORARY, 0777), 0);
    assert_tmpdir_is_passed_over();
    assert_int_equal(mkdir(TEMPORARY "/inner", 0700), 0);
    setenv("TMPDIR", TEMPORARY "/inner", 1);
    assert_tmpdir_is_passed_over();
}

static void an_open_or_linked_folder_is_passed_over(void **state)
{
    (void)state;
    assert_int_equal(mkdir(user_folder().text, 0755), 0);
    assert_tmpdir_is_passed_over();
    assert_int_equal(rmdir(user_folder().text), 0);
    assert_int_equal(mkdir("elsewhere", 0700), 0);
    assert_int_equal(symlink("../elsewhere", user_folder().text), 0);
    assert_tmpdir_is_passed_over();
}

static void a_wrong_link_is_passed_over(void **state)
{
    (void)state;
    struct mp_path link = join(find_folder().text, MP_DRIVER_LINK);
    assert_int_equal(unlink(link.text), 0);
    assert_int_equal(symlink("wrong", link.text), 0);
    assert_tmpdir_is_passed_over();
}

static void another_users_folder_is_passed_over(void **state)
{
    (void)state;
    assert_int_equal(mkdir(user_folder().text, 0700), 0);
    if (chown(user_folder().text, OTHER_USER, OTHER_USER) != 0)
        skip();
    assert_tmpdir_is_passed_over();
    assert_int_equal(rmdir(user_folder().text), 0);
    assert_int_equal(chown(TEMPORARY, OTHER_USER, OTHER_USER), 0);
    assert_tmpdir_is_passed_over();
}

static void become_other_user(void)
{
    if (setuid(OTHER_USER) != 0)
        _exit(1);
}

static void a_user_who_cannot_write_the_install_can_run(void **state)
{
    (void)state;
    assert_int_equal(mkdir("theirs", 0700), 0);
    if (chown("theirs", OTHER_USER, OTHER_USER) != 0)
        skip();
    struct run run = {.arguments = {PROBE, "allocate", "3"},
                      .variables = {"TMPDIR=theirs"},
                      .prepare = become_other_user};
    run_command(&run, 0);
    assert_contains(run.errors, "served 2 of 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_folder_is_private_and_keeps_only_its_links),
        TEST(many_ranks_at_once_share_one_folder),
        TEST(each_driver_has_its_own_folder),
        TEST(existing_lists_survive_even_in_nested_runs),
        TEST(an_inner_run_of_another_install_replaces_the_dropin),
        TEST(an_empty_library_path_gains_no_empty_entry),
        TEST(a_tmpdir_that_the_loader_would_misread_is_passed_over),
        TEST(a_parent_that_others_can_change_is_passed_over),
        TEST(an_open_or_linked_folder_is_passed_over),
        TEST(a_wrong_link_is_passed_over),
        TEST(another_users_folder_is_passed_over),
        TEST(a_user_who_cannot_write_the_install_can_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
