/* Stands in for libFuzzer: gives a fuzzer each of the named files, or each in the named folders. */
#include "fuzzer.h"

#include <ftw.h>
#include <stdlib.h>

#define MOST_OPEN_FOLDERS 4

static size_t input_count;

static int run_file(const char *path, const struct stat *status, int type)
{
    if (type != FTW_F)
        return 0;
    size_t size = (size_t)status->st_size;
    uint8_t *data = malloc(size + 1);
    FILE *file = fopen(path, "rb");
    expect(data && file && fread(data, 1, size, file) == size, "cannot read %s", path);
    fclose(file);
    fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
    input_count++;
    return 0;
}

int main(int argument_count, char **arguments)
{
    for (int i = 1; i < argument_count; i++)
        expect(ftw(arguments[i], run_file, MOST_OPEN_FOLDERS) == 0, "cannot read %s", arguments[i]);
    expect(input_count > 0, "usage: %s FILE|FOLDER...", arguments[0]);
    return 0;
}
