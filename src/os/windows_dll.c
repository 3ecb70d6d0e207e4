/*
 * MinGW's GCC keeps thread-local variables on the heap. Its runtime frees them when the DLL hears
 * that a thread ends, but leaves the pointer. The program's own thread-local destructors run after
 * that, and may free blocks. So the linker leads the runtime here, and the pointer is cleared too.
 */
#include <windows.h>

int __real___mingwthr_key_dtor(DWORD key, void (*destroy)(void *));

/* The DLL has no other key. */
static DWORD variables_key;
static void (*destroy_variables)(void *);

static void destroy_and_forget(void *variables)
{
    TlsSetValue(variables_key, NULL);
    destroy_variables(variables);
}

int __wrap___mingwthr_key_dtor(DWORD key, void (*destroy)(void *))
{
    variables_key = key;
    destroy_variables = destroy;
    return __real___mingwthr_key_dtor(key, destroy_and_forget);
}
