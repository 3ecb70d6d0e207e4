#include "host/kind.h"

#include "os/memory.h"

/* Xavier was the first Tegra with I/O coherence. */
#define FIRST_COHERENT_CAPABILITY 72

/* Drivers before CUDA 9.2 do not say, and the only ARM machines that they ran on could not. */
#if defined(__aarch64__)
#define REGISTERS_UNLESS_TOLD 0
#else
#define REGISTERS_UNLESS_TOLD 1
#endif

/* The first rule for the use whose trait the device has, or which names none, decides. */
static const struct rule {
    millpond_host_use use;
    unsigned trait;
    struct mp_choice choice;
} rules[] = {
    {MILLPOND_HOST_READ_WRITE,
     MP_TRAIT_INCOHERENT,
     {MILLPOND_KIND_PAGEABLE, "this Tegra has no I/O coherence, so pinned memory is uncached"}},
    {MILLPOND_HOST_READ_WRITE,
     MP_TRAIT_CANNOT_REGISTER,
     {MILLPOND_KIND_PAGEABLE,
      "the device cannot register host memory, so pinned memory may be uncached"}},
    {MILLPOND_HOST_READ_WRITE,
     0,
     {MILLPOND_KIND_PINNED, "pinned memory is cached here, and copies at full speed"}},
    {MILLPOND_HOST_UPLOAD_ONLY,
     MP_TRAIT_INTEGRATED,
     {MILLPOND_KIND_PINNED, "an integrated GPU reads pinned memory without crossing a bus"}},
    {MILLPOND_HOST_UPLOAD_ONLY,
     0,
     {MILLPOND_KIND_WRITE_COMBINED,
      "the CPU only writes it, so uploads need not consult the CPU's caches"}},
    {MILLPOND_HOST_ZERO_COPY,
     MP_TRAIT_CANNOT_MAP,
     {MILLPOND_KIND_BY_USE, "the device cannot reach host memory by the CPU's pointer"}},
    {MILLPOND_HOST_ZERO_COPY,
     MP_TRAITS_UNCACHED,
     {MILLPOND_KIND_MAPPED, "kernels can use the CPU's pointer, though the CPU may not cache it"}},
    {MILLPOND_HOST_ZERO_COPY, 0, {MILLPOND_KIND_MAPPED, "kernels can use the CPU's pointer"}},
};

struct mp_choice mp_choose_kind(unsigned traits, millpond_host_use use,
                                millpond_host_kind preferred)
{
    if (preferred != MILLPOND_KIND_BY_USE && use != MILLPOND_HOST_ZERO_COPY)
        return (struct mp_choice){preferred, "the host_kind option or MILLPOND_HOST_KIND says so"};
    const struct rule *rule = rules;
    while (rule->use != use || (rule->trait && !(rule->trait & traits)))
        rule++;
    return rule->choice;
}

/* Keeps the first failure, so that a run of questions needs one check. */
struct inquiry {
    int device;
    CUresult result;
};

/* A driver that is older than an attribute calls it invalid. */
static int ask(struct inquiry *inquiry, CUdevice_attribute attribute, int if_unknown)
{
    int value = 0;
    CUresult result = mp_cuda.device_get_attribute(&value, attribute, inquiry->device);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_VALUE)
        inquiry->result = result;
    return result == CUDA_SUCCESS ? value : if_unknown;
}

static bool is_incoherent_tegra(struct inquiry *inquiry)
{
    return ask(inquiry, CU_DEVICE_ATTRIBUTE_INTEGRATED, 0) &&
           10 * ask(inquiry, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) +
                   ask(inquiry, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0) <
               FIRST_COHERENT_CAPABILITY;
}

static unsigned own_traits(struct inquiry *inquiry)
{
    unsigned flags = 0;
    if (ask(inquiry, CU_DEVICE_ATTRIBUTE_INTEGRATED, 0))
        flags |= MP_TRAIT_INTEGRATED;
    if (!ask(inquiry, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, REGISTERS_UNLESS_TOLD))
        flags |= MP_TRAIT_CANNOT_REGISTER;
    if (!ask(inquiry, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 0) ||
        !ask(inquiry, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 0))
        flags |= MP_TRAIT_CANNOT_MAP;
    if (!ask(inquiry, CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 0))
        flags |= MP_TRAIT_CANNOT_MAP_REGISTERED;
    if (ask(inquiry, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, 0))
        flags |= MP_TRAIT_SHARES_PAGE_TABLES;
    return flags;
}

CUresult mp_traits_read(int device, struct mp_traits *traits)
{
    struct inquiry inquiry = {.device = device, .result = CUDA_SUCCESS};
    traits->flags = own_traits(&inquiry);
    traits->numa_node = mp_os_pci_node(ask(&inquiry, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, -1),
                                       ask(&inquiry, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, -1),
                                       ask(&inquiry, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, -1));
    /* Coherence belongs to the board: a discrete GPU shares the fate of the Tegra beside it. */
    for (inquiry.device = 0; inquiry.device < mp_cuda.device_count; inquiry.device++) {
        if (is_incoherent_tegra(&inquiry))
            traits->flags |= MP_TRAIT_INCOHERENT;
    }
    return inquiry.result;
}
