# What only a GPU can stage: kernels, IPC and the CUDA runtime. None of it needs nvcc to build.
add_executable(millpond_gpu_tests budget.c ipc.c kernels.c own_heap.c soak.c)
foreach(function malloc calloc realloc posix_memalign free)
    target_link_options(millpond_gpu_tests PRIVATE LINKER:--wrap=${function})
endforeach()
target_link_libraries(millpond_gpu_tests PRIVATE millpond_test_support)

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cudart_static AND NOT MILLPOND_SANITIZE)
    target_sources(millpond_gpu_tests PRIVATE runtime.c)
    target_link_libraries(millpond_gpu_tests PRIVATE CUDA::cudart_static)
else()
    message(STATUS "The tests of the CUDA runtime are left out: they need the toolkit, unsanitized")
endif()

add_test(NAME gpu.default COMMAND millpond_gpu_tests)
add_test(NAME gpu.shareable COMMAND millpond_gpu_tests -second_process)
set_tests_properties(gpu.shareable PROPERTIES ENVIRONMENT MILLPOND_SHAREABLE=1)
set_tests_properties(gpu.default gpu.shareable PROPERTIES LABELS gpu RUN_SERIAL ON)

add_test(NAME soak.emulated COMMAND millpond_gpu_tests soak)
set_tests_properties(soak.emulated PROPERTIES LABELS emulator
    ENVIRONMENT "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator;MILLPOND_TEST_SECONDS=3")
