#include "profile.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROFILE_VARIABLE "MILLPOND_EMULATOR_PROFILE"
#define MEMORY_VARIABLE "MILLPOND_EMULATOR_MEMORY"

/* Leaves room in the address space to map every device's memory several times. */
#define MEMORY_LIMIT (4096 * GIB)

#define MACHINE(label, driver, devices, gibibytes, capability)                                     \
    .name = (label), .version = (driver), .device_count = (devices),                               \
    .memory_bytes = (gibibytes)*GIB, .compute_capability = (capability)

static const struct profile profiles[] = {
    {MACHINE("default", 13000, 1, 80, 90)},
    {MACHINE("multi", 13000, DEVICE_LIMIT, 80, 90)},
    {MACHINE("old", 10010, 1, 80, 70), .lacks_virtual_memory = true},
    {MACHINE("cuda11", 11080, 1, 80, 90)},
    {MACHINE("cuda12", 12000, 1, 80, 90)},
    {MACHINE("novmm", 13000, 1, 80, 90), .lacks_virtual_memory = true},
    {MACHINE("smallva", 13000, 1, 80, 90), .reservation_limit = GIB},
    {MACHINE("nomap", 13000, 1, 80, 90), .lacks_host_mapping = true},
    {MACHINE("tegra", 9000, 1, 8, 62), .integrated = true, .lacks_virtual_memory = true,
     .lacks_coherence = true},
    {MACHINE("drive", 9000, 2, 8, 62), .integrated = true, .has_discrete_companion = true,
     .lacks_virtual_memory = true, .lacks_coherence = true},
    {MACHINE("orin", 12060, 1, 32, 87), .integrated = true},
    {MACHINE("none", 13000, 0, 0, 0)},
};

struct profile profile;

static CUresult choose(const char *name, struct profile *chosen)
{
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        if (strcmp(name, profiles[i].name) == 0) {
            *chosen = profiles[i];
            return CUDA_SUCCESS;
        }
    }
    fprintf(stderr, "millpond emulator: " PROFILE_VARIABLE "=%s is none of", name);
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        fprintf(stderr, "%s %s", i == 0 ? "" : ",", profiles[i].name);
    fputc('\n', stderr);
    return CUDA_ERROR_INVALID_VALUE;
}

static CUresult parse_memory(const char *text, uint64_t *bytes)
{
    errno = 0;
    *bytes = strtoull(text, NULL, 10);
    bool is_number = strspn(text, "0123456789") == strlen(text) && errno == 0;
    if (is_number && *bytes > 0 && *bytes <= MEMORY_LIMIT)
        return CUDA_SUCCESS;
    fprintf(stderr,
            "millpond emulator: " MEMORY_VARIABLE "=%s is not a number of bytes from 1 to %llu\n",
            text, (unsigned long long)MEMORY_LIMIT);
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult profile_read(struct profile *chosen)
{
    const char *name = getenv(PROFILE_VARIABLE);
    TRY(choose(name && *name ? name : "default", chosen));
    const char *memory = getenv(MEMORY_VARIABLE);
    return memory && *memory ? parse_memory(memory, &chosen->memory_bytes) : CUDA_SUCCESS;
}
