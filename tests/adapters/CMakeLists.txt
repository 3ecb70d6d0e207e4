# The C++ adapters on the emulator, in strict ISO C++ of the oldest standard that each allows.
enable_language(CXX)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(strict -Wall -Wextra -Wshadow -Wconversion -pedantic-errors)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${strict}>")
include(libraries.cmake)

add_library(adapters_support OBJECT support.c spy.c)
target_link_libraries(adapters_support PUBLIC millpond_test_support)
target_link_options(adapters_support INTERFACE
    LINKER:--wrap=millpond_malloc,--wrap=millpond_malloc_pitch,--wrap=millpond_free)

# add_adapter_tests(NAME STANDARD SOURCE...), linked to adapted_NAME if there is one.
function(add_adapter_tests name standard)
    add_executable(adapters_${name} ${ARGN})
    set_target_properties(adapters_${name} PROPERTIES CXX_STANDARD ${standard})
    target_link_libraries(adapters_${name} PRIVATE
        adapters_support $<TARGET_NAME_IF_EXISTS:adapted_${name}>)
    # OpenCV may load OpenBLAS, whose threads must not start before the runner forks.
    set(environment
        LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator OPENBLAS_NUM_THREADS=1)
    foreach(profile default cuda12 old)
        add_test(NAME adapters.${name}.${profile} COMMAND adapters_${name})
        set_tests_properties(adapters.${name}.${profile} PROPERTIES
            LABELS emulator ENVIRONMENT "${environment};MILLPOND_EMULATOR_PROFILE=${profile}")
    endforeach()
endfunction()

add_adapter_tests(buffer 11 buffer.cpp per_thread.cpp)
if(TARGET adapted_opencv)
    add_adapter_tests(opencv 11 opencv_bound.cpp opencv_install.cpp opencv_stand_in.cpp)
    # These need cv::Mat, which is too much of the library to stand in for.
    if(NOT WIN32)
        target_sources(adapters_opencv PRIVATE opencv_pinned.cpp)
    endif()
endif()
set(for_each_cccl thrust.cpp memory_resource.cpp memory_resource_per_thread.cpp)
if(TARGET adapted_cccl)
    add_adapter_tests(cccl 17 ${for_each_cccl})
endif()
if(TARGET adapted_rmm)
    add_adapter_tests(rmm 17 rmm.cpp ${for_each_cccl})
endif()

if(WIN32)
    include(windows/windows.cmake)
elseif(NOT MILLPOND_SANITIZE)
    # A sanitizer adds nothing to a test that only compiles.
    include(manual.cmake)
endif()
