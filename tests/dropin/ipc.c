/* Blocks that have been through the cache, read by a process that runs without Millpond. */
#include "program.h"

#include "dropin/contract.h"
#include "runs.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCKS = 4,
    LAZY_PEER_ACCESS = 1
};

static void run_importer(int input)
{
    const char *library_path = getenv(PLAIN_LIBRARY_PATH);
    EXPECT(library_path && setenv("LD_LIBRARY_PATH", library_path, 1) == 0);
    EXPECT(unsetenv("LD_PRELOAD") == 0);
    posix_spawn_file_actions_t actions;
    EXPECT(posix_spawn_file_actions_init(&actions) == 0);
    EXPECT(posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) == 0);
    char *arguments[] = {"importer", "ipc_import", "dlsym", NULL};
    pid_t child = 0;
    int status = -1;
    EXPECT(posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

void play_ipc_export(void)
{
    int ends[2];
    CUdeviceptr blocks[BLOCKS];
    EXPECT(pipe(ends) == 0);
    leave_cached(BLOCKS, MIB);
    for (int i = 0; i < BLOCKS; i++) {
        struct ipc_handle handle;
        blocks[i] = allocate(MIB);
        OK(cuda.cuMemsetD8Async(blocks[i], (unsigned char)(i + 1), MIB, stream));
        OK(cuda.cuIpcGetMemHandle(&handle, blocks[i]));
        EXPECT(write(ends[1], &handle, sizeof handle) == sizeof handle);
    }
    OK(cuda.cuStreamSynchronize(stream));
    close(ends[1]);
    run_importer(ends[0]);
    for (int i = 0; i < BLOCKS; i++)
        OK(cuda.cuMemFree(blocks[i]));
}

void play_ipc_import(void)
{
    EXPECT(!dlopen(MP_DRIVER_LINK, RTLD_NOW | RTLD_NOLOAD));
    CUresult (*open_handle)(CUdeviceptr *, struct ipc_handle, unsigned) =
        find_symbol("cuIpcOpenMemHandle_v2");
    CUresult (*close_handle)(CUdeviceptr) = find_symbol("cuIpcCloseMemHandle");
    for (int i = 0; i < BLOCKS; i++) {
        struct ipc_handle handle;
        CUdeviceptr address = 0;
        EXPECT(read(STDIN_FILENO, &handle, sizeof handle) == sizeof handle);
        OK(open_handle(&address, handle, LAZY_PEER_ACCESS));
        EXPECT(SHOW(read_byte(address, stream)) == i + 1);
        EXPECT(SHOW(read_byte(address + MIB - 1, stream)) == i + 1);
        OK(close_handle(address));
    }
}
