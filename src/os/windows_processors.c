#include "os/processors.h"

#include "os/windows_text.h"

unsigned mp_os_processors(void)
{
    GROUP_AFFINITY affinity;
    if (!GetThreadGroupAffinity(GetCurrentThread(), &affinity))
        return 1;
    unsigned count = 0;
    for (KAFFINITY left = affinity.Mask; left; left &= left - 1)
        count++;
    return count > 0 ? count : 1;
}

void mp_os_await(atomic_uint *word, unsigned seen)
{
    WaitOnAddress((void *)word, &seen, sizeof seen, INFINITE);
}

void mp_os_wake(atomic_uint *word, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        WakeByAddressSingle((void *)word);
}
