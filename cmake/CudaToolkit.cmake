# Looks for the CUDA toolkit's headers and runtime, for kernel tracing, tests and benchmarks. None
# needs nvcc, so NVIDIA's Python packages will do: point CUDA_HOME at their nvidia/cu13 folder.
set(cuda_roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda)
find_path(MILLPOND_CUDA_INCLUDE_DIR cudaTypedefs.h HINTS ${cuda_roots} PATH_SUFFIXES include
    DOC "The folder with cuda.h")
find_path(MILLPOND_CUPTI_INCLUDE_DIR cupti.h HINTS ${cuda_roots}
    PATH_SUFFIXES include extras/CUPTI/include DOC "The folder with cupti.h")
find_library(MILLPOND_CUDA_RUNTIME NAMES cudart libcudart.so.13
    HINTS ${MILLPOND_CUDA_INCLUDE_DIR}/.. ${cuda_roots} PATH_SUFFIXES lib64 lib
    DOC "The shared CUDA runtime")
