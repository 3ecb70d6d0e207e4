# With NVTX's headers, the checking mode describes its blocks to compute-sanitizer. Nothing is linked.
include(${CMAKE_CURRENT_LIST_DIR}/CudaToolkit.cmake)
if(NOT CMAKE_CROSSCOMPILING)
    find_path(MILLPOND_NVTX_INCLUDE_DIR nvtx3/nvToolsExtMem.h
        HINTS ${MILLPOND_CUDA_INCLUDE_DIR} ${cuda_roots} PATH_SUFFIXES include
        DOC "The folder with nvtx3/nvToolsExtMem.h")
endif()
if(MILLPOND_NVTX_INCLUDE_DIR)
    target_compile_definitions(millpond_objects PRIVATE MP_HAS_NVTX)
    target_include_directories(millpond_objects SYSTEM PRIVATE ${MILLPOND_NVTX_INCLUDE_DIR})
elseif(MILLPOND_REQUIRE_CUDA_HEADERS)
    message(FATAL_ERROR "nvToolsExtMem.h was not found. Point CUDA_HOME at a toolkit that has it.")
else()
    message(STATUS "nvToolsExtMem.h was not found, so compute-sanitizer will not see into the pool")
endif()
