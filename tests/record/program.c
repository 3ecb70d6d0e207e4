/* Takes each kind of memory that the driver has, and some from the library, and frees it all. */
#include "driver/driver.h"
#include "os/size.h"

#include <stdio.h>
#include <stdlib.h>

#define OK(call) check(#call, (int)(call))

static void check(const char *call, int result)
{
    if (result == 0)
        return;
    fprintf(stderr, "%s gave %d\n", call, result);
    exit(EXIT_FAILURE);
}

static void take_new_kinds(CUstream stream)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle page = 0;
    CUdeviceptr mapped = 0;
    CUdeviceptr ordered = 0;
    OK(mp_cuda.page_create(&page, 8 * MP_MIB, &properties, 0));
    OK(mp_cuda.address_reserve(&mapped, 8 * MP_MIB, 0, 0, 0));
    OK(mp_cuda.page_map(mapped, 8 * MP_MIB, 0, page, 0));
    OK(mp_cuda.page_release(page));
    OK(mp_cuda.async_alloc(&ordered, 32 * MP_MIB, stream));
    OK(mp_cuda.async_free(ordered, stream));
    OK(mp_cuda.page_unmap(mapped, 8 * MP_MIB));
}

int main(void)
{
    static char pageable[MP_MIB];
    CUcontext context = NULL;
    CUstream stream = NULL;
    CUdeviceptr plain = 0;
    CUdeviceptr pitched = 0;
    size_t pitch = 0;
    void *pinned = NULL;
    void *pooled = NULL;
    OK(mp_driver_open(NULL));
    OK(mp_cuda.primary_retain(&context, 0));
    OK(mp_cuda.context_push(context));
    OK(mp_cuda.stream_create(&stream, CU_STREAM_NON_BLOCKING));
    OK(millpond_set_tag("everything"));
    OK(mp_cuda.mem_alloc(&plain, 4000));
    OK(mp_cuda.mem_alloc_pitch(&pitched, &pitch, 100, 100, 4));
    OK(mp_cuda.host_alloc(&pinned, 300, 0));
    OK(mp_cuda.host_register(pageable, 200, 0));
    OK(mp_cuda.host_unregister(pageable));
    OK(millpond_malloc(&pooled, MP_MIB, stream));
    OK(millpond_upload(pooled, pageable, MP_MIB, stream));
    OK(mp_cuda.copy_to_host(pageable, plain, 4000, stream));
    if (mp_cuda.async_alloc)
        take_new_kinds(stream);
    OK(mp_cuda.stream_synchronize(stream));
    OK(millpond_free(pooled, stream));
    OK(mp_cuda.host_free(pinned));
    OK(mp_cuda.mem_free(pitched));
    OK(mp_cuda.mem_free(plain));
    return EXIT_SUCCESS;
}
