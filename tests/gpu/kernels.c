#include "kernels.h"

#include "support/suite.h"

#include <stdatomic.h>

#define THREADS_PER_GROUP 256U
#define MAX_GROUPS 64U
#define SAMPLES (1U << 20)

typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;

/*
 * Word i of a block holds key + i. Both kernels take (words, count, key, wrong_bytes), and `check`
 * adds the bytes that differ to *wrong_bytes. PTX needs no toolkit: the driver compiles it.
 */
#define KERNEL(name, body)                                                                         \
    ".visible .entry " name "(.param .u64 p_words, .param .u32 p_count, .param .u32 p_key,\n"      \
    "                         .param .u64 p_wrong) {\n"                                            \
    "  .reg .pred done, same;\n"                                                                   \
    "  .reg .b32 i, count, key, step, group, size, lane, word, found, part;\n"                     \
    "  .reg .b64 words, wrong, place, before;\n"                                                   \
    "  ld.param.u64 words, [p_words];\n"                                                           \
    "  ld.param.u32 count, [p_count];\n"                                                           \
    "  ld.param.u32 key, [p_key];\n"                                                               \
    "  ld.param.u64 wrong, [p_wrong];\n"                                                           \
    "  mov.u32 group, %ctaid.x;\n"                                                                 \
    "  mov.u32 size, %ntid.x;\n"                                                                   \
    "  mov.u32 lane, %tid.x;\n"                                                                    \
    "  mov.u32 step, %nctaid.x;\n"                                                                 \
    "  mul.lo.u32 step, step, size;\n"                                                             \
    "  mad.lo.u32 i, group, size, lane;\n"                                                         \
    "next:\n"                                                                                      \
    "  setp.ge.u32 done, i, count;\n"                                                              \
    "  @done ret;\n"                                                                               \
    "  mad.wide.u32 place, i, 4, words;\n"                                                         \
    "  add.u32 word, key, i;\n" body "  add.u32 i, i, step;\n"                                     \
    "  bra next;\n"                                                                                \
    "}\n"

/* clang-format off */
static const char kernels[] =
    ".version 6.0\n.target sm_52\n.address_size 64\n"
    KERNEL("fill",
           "  st.u32 [place], word;\n")
    KERNEL("check",
           "  ld.u32 found, [place];\n"
           "  xor.b32 found, found, word;\n"
           "byte:\n"
           "  and.b32 part, found, 255;\n"
           "  setp.eq.u32 same, part, 0;\n"
           "  @!same atom.add.u64 before, [wrong], 1;\n"
           "  shr.u32 found, found, 8;\n"
           "  setp.eq.u32 same, found, 0;\n"
           "  @!same bra byte;\n");
/* clang-format on */

static CUresult (*launch_kernel)(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, unsigned, CUstream, void **, void **);
static CUfunction fill;
static CUfunction check;
static CUdeviceptr wrong_bytes;
/* Only on the emulator. */
static uint32_t *samples;

void kernels_load(void)
{
    if (on_emulator()) {
        samples = pinned_new(SAMPLES * sizeof *samples);
        return;
    }
    CUresult (*load)(CUmodule *, const void *) = (__typeof__(load))driver_find("cuModuleLoadData");
    CUresult (*find)(CUfunction *, CUmodule, const char *) =
        (__typeof__(find))driver_find("cuModuleGetFunction");
    launch_kernel = (__typeof__(launch_kernel))driver_find("cuLaunchKernel");
    CUmodule module = NULL;
    expect_cuda(load(&module, kernels));
    expect_cuda(find(&fill, module, "fill"));
    expect_cuda(find(&check, module, "check"));
    expect_cuda(mp_cuda.mem_alloc(&wrong_bytes, sizeof(uint64_t)));
    expect_cuda(mp_cuda.memset_8(wrong_bytes, 0, sizeof(uint64_t), NULL));
    stream_finish(NULL);
}

static void launch(CUfunction kernel, struct holding *holding)
{
    void *arguments[] = {&holding->ptr, &holding->words, &holding->key, &wrong_bytes};
    unsigned groups = (unsigned)mp_min(holding->words / THREADS_PER_GROUP + 1, MAX_GROUPS);
    expect_cuda(launch_kernel(kernel, groups, 1, 1, THREADS_PER_GROUP, 1, 1, 0, holding->stream,
                              arguments, NULL));
}

void holding_fill(struct holding *holding)
{
    if (samples)
        expect_cuda(mp_cuda.memset_32(address_of(holding->ptr), holding->key, holding->words,
                                      holding->stream));
    else
        launch(fill, holding);
}

void holding_check(struct holding *holding)
{
    static atomic_uint checks;
    if (samples)
        expect_cuda(mp_cuda.copy_to_host(&samples[atomic_fetch_add(&checks, 1) % SAMPLES],
                                         address_of(holding->ptr), sizeof *samples,
                                         holding->stream));
    else
        launch(check, holding);
}

uint64_t take_wrong_bytes(void)
{
    uint64_t count = 0;
    expect_cuda(mp_cuda.context_synchronize());
    if (samples)
        return emulator.violations();
    expect_cuda(mp_cuda.copy_to_host(&count, wrong_bytes, sizeof count, NULL));
    expect_cuda(mp_cuda.memset_8(wrong_bytes, 0, sizeof count, NULL));
    stream_finish(NULL);
    return count;
}

TEST(the_check_kernel_counts_wrong_bytes)
{
    skip_unless(!on_emulator());
    kernels_load();
    struct holding holding = {.ptr = block_new(400000, NULL).ptr, .words = 100000, .key = 0};
    holding_fill(&holding);
    expect_cuda(mp_cuda.memset_8(address_of(holding.ptr) + 399995, 0xEE, 3, NULL));
    holding_check(&holding);
    expect_equal(take_wrong_bytes(), 3);
    expect_ok(millpond_free(holding.ptr, NULL));
}
