/* A program that knows nothing of Millpond. It declares the driver's calls, to need no toolkit. */
#include <stddef.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuMemAlloc_v2(unsigned long long *block, size_t bytes);
int cuMemFree_v2(unsigned long long block);

int main(void)
{
    void *context = NULL;
    if (cuInit(0) != 0 || cuDevicePrimaryCtxRetain(&context, 0) != 0 ||
        cuCtxSetCurrent(context) != 0)
        return 1;
    for (int i = 0; i < 10; i++) {
        unsigned long long block = 0;
        if (cuMemAlloc_v2(&block, 8 << 20) != 0 || cuMemFree_v2(block) != 0)
            return 1;
    }
    return 0;
}
