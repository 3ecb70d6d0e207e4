#include "queries.h"

/* Values of CUpointer_attribute. */
enum {
    CONTEXT = 1,
    MEMORY_TYPE = 2,
    DEVICE_POINTER = 3,
    HOST_POINTER = 4,
    BUFFER_ID = 7,
    DEVICE_ORDINAL = 9,
    RANGE_START = 11,
    RANGE_SIZE = 12
};

/* The buffer id comes last, so that it can be left out. */
static const struct {
    int attribute;
    const char *name;
} questions[] = {
    {CONTEXT, "context"},
    {MEMORY_TYPE, "memory type"},
    {DEVICE_POINTER, "device pointer"},
    {HOST_POINTER, "host pointer"},
    {DEVICE_ORDINAL, "ordinal"},
    {RANGE_START, "range start"},
    {RANGE_SIZE, "range size"},
    {BUFFER_ID, "buffer id"},
};

static const char *compare(uint64_t value, uint64_t expected)
{
    if (value == 0)
        return "zero";
    return value == expected ? "its own" : "another";
}

static void show_answer(int attribute, uint64_t value, const struct origin *origin,
                        CUdeviceptr address)
{
    switch (attribute) {
    case CONTEXT:
        puts(compare(value, (uintptr_t)origin->context));
        break;
    case DEVICE_POINTER:
    case HOST_POINTER:
        puts(compare(value, address));
        break;
    case BUFFER_ID:
        puts(compare(value, origin->id));
        break;
    case RANGE_START:
        puts(compare(value, origin->base));
        break;
    default:
        printf("%llu\n", (unsigned long long)value);
    }
}

static void show_attributes(const struct origin *origin, CUdeviceptr address)
{
    CUpointer_attribute attributes[COUNT(questions)];
    uint64_t values[COUNT(questions)] = {0};
    void *places[COUNT(questions)];
    unsigned count = (unsigned)COUNT(questions) - !origin->asks_id;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        attributes[i] = (CUpointer_attribute)questions[i].attribute;
        places[i] = &values[i];
        CUresult result = cuda.cuPointerGetAttribute(&value, attributes[i], address);
        printf("cuPointerGetAttribute(%s) = %d, ", questions[i].name, (int)result);
        show_answer(questions[i].attribute, value, origin, address);
    }
    SHOW(cuda.cuPointerGetAttributes(count, attributes, places, address));
    for (size_t i = 0; i < count; i++) {
        printf("cuPointerGetAttributes, %s: ", questions[i].name);
        show_answer(questions[i].attribute, values[i], origin, address);
    }
}

void show_queries(const struct origin *origin, CUdeviceptr address)
{
    CUdeviceptr base = 0;
    size_t bytes = 0;
    unsigned flags = 0;
    CUdeviceptr mapped = 0;
    SHOW(cuda.cuMemGetAddressRange(&base, &bytes, address));
    printf("range of %zu bytes, start %s\n", bytes, compare(base, origin->base));
    SHOW(cuda.cuMemGetAddressRange(NULL, NULL, address));
    SHOW(cuda.cuMemHostGetFlags(&flags, (void *)(uintptr_t)address));
    /* A real driver gives a small block the portable bit of whichever came first beside it. */
    SHOW(flags & ~1U);
    SHOW(cuda.cuMemHostGetDevicePointer(&mapped, (void *)(uintptr_t)address, 0));
    printf("mapped address %s\n", compare(mapped, address));
    show_attributes(origin, address);
}
