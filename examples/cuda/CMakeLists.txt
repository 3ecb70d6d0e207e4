# CUDA programs. Those that do not link Millpond are for `millpond run`.
cmake_minimum_required(VERSION 3.18)

if(NOT CMAKE_CUDA_ARCHITECTURES)
    # The oldest that CUDA 13 builds for. Newer GPUs compile its PTX.
    set(CMAKE_CUDA_ARCHITECTURES 75)
endif()
enable_language(CXX)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples/bin)
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>)
if(MILLPOND_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()

add_custom_target(cuda_examples)

function(add_cuda_example name)
    add_executable(${name} ${ARGN})
    add_dependencies(cuda_examples ${name})
endfunction()

add_cuda_example(camera camera.cu)
target_link_libraries(camera PRIVATE millpond Threads::Threads)

add_cuda_example(overrun overrun.cu)
target_compile_options(overrun PRIVATE -g -lineinfo)
target_link_libraries(overrun PRIVATE millpond)

add_cuda_example(thrust_adapter adapters/thrust.cu)
target_link_libraries(thrust_adapter PRIVATE millpond)

# The folder that pip installed librmm and rapids_logger into.
if(MILLPOND_RMM_PACKAGES)
    set(rmm ${MILLPOND_RMM_PACKAGES}/librmm)
    set(logger ${MILLPOND_RMM_PACKAGES}/rapids_logger)
    add_cuda_example(rmm_adapter adapters/rmm.cu)
    # RMM brings its own CCCL, which must come before the toolkit's.
    target_include_directories(rmm_adapter PRIVATE ${rmm}/include/rapids)
    target_include_directories(rmm_adapter SYSTEM PRIVATE ${rmm}/include ${logger}/include)
    target_link_libraries(rmm_adapter PRIVATE
        millpond ${rmm}/lib64/librmm.so -Wl,--no-as-needed ${logger}/lib64/librapids_logger.so)
endif()

add_cuda_example(pipeline pipeline/main.cu)
target_link_libraries(pipeline PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_cuda_example(slow_free slow_free.cu)
target_compile_options(slow_free PRIVATE -Xcompiler=${OpenMP_CXX_FLAGS})
target_link_libraries(slow_free PRIVATE CUDA::cuda_driver OpenMP::OpenMP_CXX)

add_cuda_example(stalls stalls.cu)
target_compile_options(stalls PRIVATE -g)

add_cuda_example(thrust_sort thrust_sort.cu)

add_cuda_example(pageable_copies pageable_copies.cu)

add_cuda_example(pageable_copies_per_thread pageable_copies.cu)
target_compile_options(pageable_copies_per_thread PRIVATE --default-stream=per-thread)

add_cuda_example(four_ways_static four_ways/main.c four_ways/runtime.cu)

add_cuda_example(four_ways_shared four_ways/main.c four_ways/runtime.cu)
set_target_properties(four_ways_shared PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
set_property(TARGET four_ways_shared APPEND PROPERTY BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})

add_cuda_example(four_ways_per_thread four_ways/main.c four_ways/runtime.cu)
target_compile_options(four_ways_per_thread PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:--default-stream=per-thread>)

add_cuda_example(four_ways_driver four_ways/main.c four_ways/driver.c)
target_link_libraries(four_ways_driver PRIVATE CUDA::cuda_driver)

# The driver may have been linked from the toolkit's stubs, which must not be found at run time.
set_target_properties(slow_free four_ways_driver PROPERTIES SKIP_BUILD_RPATH ON)
