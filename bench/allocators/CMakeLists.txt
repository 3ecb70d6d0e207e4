# One module for each allocator that is installed, beside the program that loads them.
include(${PROJECT_SOURCE_DIR}/cmake/CudaToolkit.cmake)

function(add_allocator source)
    get_filename_component(name ${source} NAME_WE)
    add_library(bench_${name} MODULE ${source})
    set_target_properties(bench_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench CXX_STANDARD 17
        C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
    target_link_libraries(bench_${name} PRIVATE ${ARGN})
    target_link_options(bench_${name} PRIVATE LINKER:--no-undefined)
endfunction()

# An imported target's headers count as system headers, so our warnings do not apply to them.
function(add_peer name)
    cmake_parse_arguments(peer "" "" "HEADERS;LIBRARIES" ${ARGN})
    add_library(${name} INTERFACE IMPORTED)
    target_include_directories(${name} INTERFACE ${peer_HEADERS})
    target_link_libraries(${name} INTERFACE ${peer_LIBRARIES})
endfunction()

add_allocator(millpond.c millpond)

if(NOT MILLPOND_CUDA_INCLUDE_DIR OR NOT MILLPOND_CUDA_RUNTIME)
    message(STATUS "No CUDA toolkit: skipping cudaMalloc, cudaMallocAsync, CUB, RMM and PyTorch")
    return()
endif()
enable_language(CXX)
add_peer(peer_runtime HEADERS ${MILLPOND_CUDA_INCLUDE_DIR} LIBRARIES ${MILLPOND_CUDA_RUNTIME})
add_allocator(cuda_malloc.c peer_runtime)
add_allocator(cuda_async.c peer_runtime)

find_path(MILLPOND_CUB_INCLUDE_DIR cub/util_allocator.cuh
    HINTS ${MILLPOND_CUDA_INCLUDE_DIR} PATH_SUFFIXES cccl)
if(MILLPOND_CUB_INCLUDE_DIR)
    add_peer(peer_cub HEADERS ${MILLPOND_CUB_INCLUDE_DIR})
    add_allocator(cub.cpp peer_cub peer_runtime)
else()
    message(STATUS "Skipping CUB: it is not installed")
endif()

# RMM and PyTorch come as Python packages: from `make bench-peers`, or the user's own.
set(MILLPOND_BENCH_PEERS ${PROJECT_BINARY_DIR}/peers CACHE PATH "Where librmm and torch are")
execute_process(COMMAND python3 -c "import sys; print(*sys.path[1:], sep=';', end='')"
    OUTPUT_VARIABLE python_folders ERROR_QUIET)
set(package_folders HINTS ${MILLPOND_BENCH_PEERS} ${python_folders} NO_DEFAULT_PATH)

find_path(MILLPOND_RMM_PACKAGES librmm/lib64/librmm.so ${package_folders})
if(MILLPOND_RMM_PACKAGES)
    set(rmm ${MILLPOND_RMM_PACKAGES}/librmm)
    set(logger ${MILLPOND_RMM_PACKAGES}/rapids_logger)
    # RMM brings its own CCCL, which must come before the toolkit's.
    add_peer(peer_rmm HEADERS ${rmm}/include ${rmm}/include/rapids ${logger}/include
        LIBRARIES ${rmm}/lib64/librmm.so -Wl,--no-as-needed ${logger}/lib64/librapids_logger.so)
    add_allocator(rmm_pool.cpp peer_rmm peer_runtime)
    add_allocator(rmm_arena.cpp peer_rmm peer_runtime)
else()
    message(STATUS "Skipping RMM: it is not installed; `make bench-peers` fetches it")
endif()

find_path(MILLPOND_TORCH_PACKAGES torch/lib/libc10_cuda.so ${package_folders})
if(MILLPOND_TORCH_PACKAGES)
    set(torch ${MILLPOND_TORCH_PACKAGES}/torch)
    add_peer(peer_torch HEADERS ${torch}/include
        LIBRARIES ${torch}/lib/libc10_cuda.so ${torch}/lib/libc10.so)
    add_allocator(pytorch.cpp peer_torch peer_runtime)
else()
    message(STATUS "Skipping PyTorch: it is not installed; `make bench-peers` fetches it")
endif()
