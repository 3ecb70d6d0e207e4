/* Each list is of shell patterns, with | between them. */
#include "report/symbols_roles.h"

#include "report/symbols_patterns.h"

#include <stdio.h>

static const char cuda_modules[] =
    "libcuda.so*|libcuda-*|libcudart[.-]*|libcupti[.-]*|libnvidia-*|libmillpond*|"
    "nvcuda*.dll|cudart64_*.dll|millpond.dll";

static const char system_modules[] =
    "libc.so*|libc-[0-9]*|libm.so*|libdl[.-]*|libpthread[.-]*|ld-*|linux-vdso*|libstdc++*|libc++*|"
    "libgcc_s*|libgomp*|libomp[.-]*|libiomp5*|libtbb*|lib[at]san.*|libffi[.-]*|_ctypes.*|"
    "python|python[0-9]*|libpython*|pt_main_thread|"
    "ntdll.dll|kernel32.dll|KERNEL32.DLL|kernelbase.dll|KERNELBASE.dll|ucrtbase*.dll|msvc[pr]*.dll";

static const char library_modules[] =
    "libcublas*|libcudnn*|libcufft*|libcurand*|libcusolver*|libcusparse*|libcutensor*|libnccl*|"
    "libnpp*|libnvinfer*|libnvjpeg*|libnvrtc*|libmpi.*|libmpich*|libopen-pal*|libuc[mpst][._]*";

static const char library_folders[] = "*/site-packages/*|*/dist-packages/*|*/lib-dynload/*";

static const char cuda_functions[] =
    "libcudart_static_*|__cudart*|cudart::*|__cuda[A-Z]*|__device_stub_*|*::__device_stub_*|"
    "__wrapper__device_stub_*|*::__wrapper__device_stub_*|__sti____cuda*|__nv_*|millpond::*";

static const char cuda_sources[] =
    "*/cuda_runtime.h|*/cuda_runtime_api.h|*/crt/*.h|*.cudafe1.stub.c|*/include/millpond.h|"
    "*/include/millpond/*.hpp";

static const char system_functions[] = "std::*|__gnu_cxx::*|__gthread*|_start|__libc_*";
static const char system_sources[] = "*/include/c++/*";
static const char template_functions[] = "thrust::*|cub::*|cuda::*|nvtx3::*|pybind11::*";

/* A project of the user's may well have a folder named cuda, or thrust. */
static const char template_sources[] =
    "*/include/thrust/*|*/include/cub/*|*/include/cuda/std/*|*/include/cuda/__*|*/include/cccl/*|"
    "*/thrust/thrust/*|*/cub/cub/*|*/libcudacxx/include/*";

static const char plumbing_functions[] =
    "*[Aa]lloc*|*[Dd]ispatcher*|c10::*|*::detail::*|*[Mm]emory[_PR]*|*Pool*|*Arena*|*DeviceAPI*|"
    "*TensorIterator*|*wrapper_*|*::set_output*|*create_out*|*PackedFunc*|*::ffi::*|*Py[A-Z]*|"
    "stream_executor::*|rmm::mr::*|*cupy_backends*|*4cuda_6memory*|__Pyx_*|at::cuda::*";

static const char storage_functions[] =
    "*::empty*|*_empty*|*::resize_*|*::create|*::release|*::Empty|*::Tensor::Tensor|"
    "*ensureSizeIsEnough|*getOutputMat|*GpuMat::*GpuMat|rmm::device_*";

static const char operator_functions[] =
    "at::native::*|at::_ops::*|cv::*|cudf::*|*::Compute|*::ComputeInternal|*::ExecuteOnStream|"
    "*Executable::Execute*|*_compute_|*GraphExecutor::*|*VirtualMachine*|__pyx_p[fw]_4cupy*";

static const struct {
    const char *name;
    const char *modules;
    /* For what its headers, or a static library, put in other modules. */
    const char *functions;
} frameworks[] = {
    {"PyTorch", "*/libtorch*|*/libc10*|*/torch/_C.*", "at::*|c10::*|torch::*"},
    {"CuPy", "*/cupy/*.so|*/cupy_backends/*.so", ""},
    {"JAX", "*/jaxlib/*.so|*/jax_plugins/*.so|*/jax_cuda*.so", ""},
    {"TensorFlow", "*/libtensorflow*|*/_pywrap_tensorflow*", "tensorflow::*"},
    {"TVM", "*/libtvm*", "tvm::*"},
    {"ONNX Runtime", "*/libonnxruntime*|*/onnxruntime_pybind*", "onnxruntime::*|Ort::*"},
    {"OpenCV", "*/libopencv_*|*/cv2.*so", "cv::*"},
    {"RMM", "*/librmm.*|*/rmm/*.so", "rmm::*"},
};

struct mp_owner mp_owner_of_module(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (mp_matches(name, cuda_modules))
        return (struct mp_owner){MP_ROLE_CUDA, ""};
    if (mp_matches(name, system_modules))
        return (struct mp_owner){MP_ROLE_SYSTEM, ""};
    for (size_t i = 0; i < sizeof frameworks / sizeof *frameworks; i++)
        if (mp_matches(path, frameworks[i].modules))
            return (struct mp_owner){MP_ROLE_LIBRARY, frameworks[i].name};
    bool is_library = mp_matches(name, library_modules) || mp_matches(path, library_folders);
    return (struct mp_owner){is_library ? MP_ROLE_LIBRARY : MP_ROLE_OWN, ""};
}

/* The runtime has no debugging information, so a cudaCheck that has some is the program's. */
static bool is_cuda(const struct mp_place *place)
{
    return mp_matches(place->function, cuda_functions) || mp_matches(place->file, cuda_sources) ||
           (!*place->file && mp_matches(place->function, "cuda[A-Z]*"));
}

static enum mp_role role_in_library(const char *function)
{
    /* A template's arguments name other code. */
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(function, "<"), function);
    if (mp_matches(name, plumbing_functions))
        return MP_ROLE_PLUMBING;
    if (mp_matches(name, storage_functions))
        return MP_ROLE_STORAGE;
    return mp_matches(function, operator_functions) ? MP_ROLE_OPERATOR : MP_ROLE_LIBRARY;
}

struct mp_owner mp_owner_of_place(const struct mp_place *place, struct mp_owner module)
{
    if (module.role < MP_ROLE_LIBRARY)
        return module;
    if (is_cuda(place))
        return (struct mp_owner){MP_ROLE_CUDA, module.framework};
    if (mp_matches(place->function, system_functions) || mp_matches(place->file, system_sources))
        return (struct mp_owner){MP_ROLE_SYSTEM, module.framework};
    if (mp_matches(place->function, template_functions) ||
        mp_matches(place->file, template_sources))
        return (struct mp_owner){MP_ROLE_PLUMBING, module.framework};
    for (size_t i = 0; !*module.framework && i < sizeof frameworks / sizeof *frameworks; i++)
        if (mp_matches(place->function, frameworks[i].functions))
            module = (struct mp_owner){MP_ROLE_LIBRARY, frameworks[i].name};
    if (module.role == MP_ROLE_LIBRARY)
        module.role = role_in_library(place->function);
    return module;
}

/* A stub's name ends in its kernel's, mangled or not. */
bool mp_is_kernel_of_stub(const char *caller, const char *stub)
{
    const char *kernel = strstr(stub, "__device_stub_");
    if (!kernel)
        return false;
    kernel += strlen("__device_stub_");
    size_t end = strcspn(caller, "<");
    const char *name = caller + end;
    while (name > caller && name[-1] != ':')
        name--;
    size_t length = (size_t)(caller + end - name);
    if (strcspn(kernel, "<") == length && strncmp(kernel, name, length) == 0)
        return true;
    char mangled[256];
    snprintf(mangled, sizeof mangled, "%zu%.*s", length, (int)length, name);
    return strstr(kernel, mangled) != NULL;
}
