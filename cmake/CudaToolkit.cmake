# Looks for the CUDA toolkit's headers and runtime, which only tests and benchmarks use. Neither
# needs nvcc, so NVIDIA's Python packages will do: point CUDA_HOME at their nvidia/cu13 folder.
set(cuda_roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda)
find_path(MILLPOND_CUDA_INCLUDE_DIR cudaTypedefs.h HINTS ${cuda_roots} PATH_SUFFIXES include
    DOC "The folder with cuda.h")
find_library(MILLPOND_CUDA_RUNTIME NAMES cudart libcudart.so.13
    HINTS ${MILLPOND_CUDA_INCLUDE_DIR}/.. ${cuda_roots} PATH_SUFFIXES lib64 lib
    DOC "The shared CUDA runtime")
