/* Short names, and the roles that names and paths give. */
#include "report/symbols_names.h"
#include "report/symbols_roles.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static void assert_shortened(const char *symbol, const char *expected)
{
    char *name = mp_short_name(symbol);
    assert_string_equal(name, expected);
    free(name);
}

static const char *const names[][2] = {
    {"_Z4blurPfi", "blur"},
    {"_Z4blurPfi.constprop.0.cold", "blur"},
    {"main.cold", "main"},
    {"_Z6reduceIjLi256EEPT_S1_", "reduce<unsigned int, 256>"},
    {"_Z4sortISt6vectorISt4pairIiiESaIS2_EEEvRT_", "sort<...>"},
    {"_ZN12_GLOBAL__N_14fillEv", "(anonymous namespace)::fill"},
    {"_ZNK5Image4nameB5cxx11Ev", "Image::name"},
    {"_ZZ4mainENKUliE_clEi", "main::{lambda#1}::operator()"},
    {"_ZZNK1A1fEvENKUlvE_clEv", "A::f::{lambda#1}::operator()"},
    {"_ZN1AD2Ev", "A::~A"},
    {"_ZN1AnwEm", "A::operator new"},
    {"_ZN1AixEi", "A::operator[]"},
    {"_ZlsIiEvR1AT_", "operator<<<int>"},
    {"_Z1fIiEDTgtfp_Li1EET_", "f<int>"},
    {"_ZN3cub17CUB_300001_SM_9004scanEv", "cub::scan"},
};

static void names_lose_all_but_what_tells_them_apart(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(names); i++)
        assert_shortened(names[i][0], names[i][1]);
}

static void other_texts_stay_as_they_are(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "", "f", "i", "_Z", "_Z99f", "_ZN", "a b(c)", "gemm.v2", "<script>\033[2J\xff%n"};
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_shortened(texts[i], texts[i]);
}

static void a_name_too_long_to_demangle_keeps_its_start(void **state)
{
    (void)state;
    char symbol[8000];
    char *end = stpcpy(symbol, "_ZN2at6native6kernelI");
    end = (char *)memset(end, 'i', 7000) + 7000;
    stpcpy(end, "EEvv");
    assert_shortened(symbol, "at::native::kernel<...>");
}

static void damaged_names_still_give_a_name(void **state)
{
    (void)state;
    static const char damage[] = "<>(){}[ 019IEN_";
    for (size_t i = 0; i < COUNT(names); i++) {
        for (size_t at = 0; names[i][0][at]; at++) {
            for (size_t j = 0; j < sizeof damage; j++) {
                char *symbol = strdup(names[i][0]);
                symbol[at] = damage[j];
                char *name = mp_short_name(symbol);
                assert_true(*name || !*symbol);
                free(name);
                free(symbol);
            }
        }
    }
}

static struct mp_owner owner_of(const char *path, const char *function, const char *file)
{
    struct mp_place place = {function, file, 1, ""};
    return mp_owner_of_place(&place, mp_owner_of_module(path));
}

static void an_operator_tells_more_than_its_allocator(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"PyTorch", "/p/torch/lib/libtorch_cuda.so", "at::native::cudnn_convolution",
         "at::native::empty_strided_cuda"},
        {"CuPy", "/p/cupy/_core/core.cpython-311.so", "__pyx_pw_4cupy_5_core_4core_7array",
         "__pyx_f_4cupy_4cuda_6memory_alloc"},
        {"JAX", "/p/jax_plugins/xla_cuda12/xla_cuda_plugin.so",
         "xla::gpu::GpuExecutable::ExecuteAsyncOnStream", "tsl::BFCAllocator::Extend"},
        {"TensorFlow", "/p/libtensorflow_cc.so.2", "tensorflow::Conv2DOp<float>::Compute",
         "tensorflow::OpKernelContext::allocate_output"},
        {"TVM", "/p/libtvm_runtime.so", "tvm::runtime::GraphExecutor::SetupStorage",
         "tvm::runtime::NDArray::Empty"},
        {"ONNX Runtime", "/p/libonnxruntime_providers_cuda.so",
         "onnxruntime::cuda::Conv<float>::ComputeInternal", "onnxruntime::BFCArena::Extend"},
        {"OpenCV", "/p/libopencv_cudawarping.so.410", "cv::cuda::resize",
         "cv::cuda::GpuMat::create"},
        {"RMM", "/p/librmm.so", "rmm::device_buffer::device_buffer",
         "rmm::mr::cuda_memory_resource::do_allocate"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct mp_owner telling = owner_of(cases[i][1], cases[i][2], "");
        assert_string_equal(telling.framework, cases[i][0]);
        assert_in_range(telling.role, owner_of(cases[i][1], cases[i][3], "").role + 1,
                        MP_ROLE_OPERATOR);
    }
}

static void a_programs_folders_may_be_named_like_cudas(void **state)
{
    (void)state;
    assert_int_equal(owner_of("/a/app", "blur", "/a/cuda/blur.cu").role, MP_ROLE_OWN);
    assert_int_equal(owner_of("/a/app", "blur", "/a/include/cuda/blur.cuh").role, MP_ROLE_OWN);
    assert_int_equal(owner_of("/a/app", "sort", "/a/thrust/sort.cu").role, MP_ROLE_OWN);
    assert_int_equal(owner_of("/a/app", "cudaMalloc<float>", "/c/include/cuda_runtime.h").role,
                     MP_ROLE_CUDA);
    assert_false(mp_is_kernel_of_stub("main", "__device_stub__Z9my_domainv"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_all_but_what_tells_them_apart),
        cmocka_unit_test(other_texts_stay_as_they_are),
        cmocka_unit_test(a_name_too_long_to_demangle_keeps_its_start),
        cmocka_unit_test(damaged_names_still_give_a_name),
        cmocka_unit_test(an_operator_tells_more_than_its_allocator),
        cmocka_unit_test(a_programs_folders_may_be_named_like_cudas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
