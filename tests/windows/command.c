/* The command on Windows. */
#include "support/command.h"
#include "record/support.h"

#include <windows.h>

#define RUN(variable, status, ...) run(variable, status, (const char *[]){__VA_ARGS__, NULL})
#define STORED(name) RECORDINGS_FOLDER "/" name ".mpr"
/* No code page but UTF-8 has both. */
#define FOREIGN "\u00e9\u6c60"

/* Both streams of the last run, or the last file read. */
static char text[1 << 20];

static void collect(FILE *file)
{
    expect(file, "cannot open a file");
    rewind(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
}

static void run(const char *variable, int status, const char *const *arguments)
{
    FILE *file = tmpfile();
    expect(file, "cannot make a file");
    int ending = command_run(&(struct command){arguments, {variable}, NULL, file, file});
    collect(file);
    expect(ending == status, "expected exit status %d, got %d:\n%.900s", status, ending, text);
}

static void expect_text(const char *part)
{
    expect(strstr(text, part), "expected '%s' in:\n%.1800s", part, text);
}

TEST_ALONE(run_and_explain_say_that_they_need_linux)
{
    RUN(NULL, 125, "run", "--", "program");
    expect_text("millpond run: this command needs Linux");
    RUN(NULL, 125, "explain", "--", "program");
    expect_text("millpond explain: this command needs Linux");
}

TEST_ALONE(a_driver_in_the_current_folder_is_not_loaded)
{
    enter_new_folder();
    expect(CopyFileA(EMULATOR_PATH, MP_DRIVER_FILE, TRUE), "cannot copy the emulator");
    RUN("LD_LIBRARY_PATH=", 3, "doctor");
    expect_text("cannot load the CUDA driver: nvcuda.dll");
    /* The same file does load from beside the command. */
    RUN("LD_LIBRARY_PATH=.", 0, "doctor");
    expect_text("the emulator");
}

TEST_ALONE(recordings_from_linux_are_reported_and_compared)
{
    RUN(NULL, 0, "report", STORED("thrust_sort"));
    expect_text("is not read on Windows, so its calls have no names");
    expect(!strchr(text, '\r'), "the output is not binary");
    RUN(NULL, 0, "report", "--json", STORED("pytorch"));
    expect_text("at::native::");
    RUN(NULL, 0, "diff", STORED("clean"), STORED("thrust_sort"));
    expect_text("thrust_sort.mpr");
}

TEST_ALONE(the_page_is_written_under_any_name_and_never_over_a_recording)
{
    enter_new_folder();
    expect(CopyFileA(STORED("clean"), FOREIGN ".mpr", TRUE), "cannot copy a recording");
    RUN(NULL, 0, "report", ".\\" FOREIGN ".mpr", "--html", FOREIGN ".html");
    collect(_wfopen(L"" FOREIGN ".html", L"rb"));
    expect_text("\"" FOREIGN ".mpr\"");
    /* The page's policy has the hashes of its script and style. */
    expect(!strchr(text, '\r'), "the page is not binary");

    RUN(NULL, 2, "report", FOREIGN ".mpr", "--html", FOREIGN ".MPR");
    expect_text("which is a recording");
    RUN(NULL, 2, "report", FOREIGN ".mpr", "--html", FOREIGN ".html", "--perfetto",
        FOREIGN ".HTML");
    expect_text("both name");
    RUN(NULL, 2, "report", (FOREIGN ".mpr"), "--html", "missing\\page.html");
    expect_text("No such file");
}
