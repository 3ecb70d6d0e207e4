# Finds the libraries that the adapters serve. Each becomes a target, adapted_NAME, or is skipped.
include(${PROJECT_SOURCE_DIR}/cmake/CudaToolkit.cmake)
option(MILLPOND_REQUIRE_ADAPTER_LIBRARIES
    "Fail, instead of skipping, without OpenCV, CCCL or RMM" OFF)

find_path(MILLPOND_OPENCV_INCLUDE_DIR opencv2/core/cuda.hpp PATH_SUFFIXES opencv4
    DOC "The folder with opencv2/")
set(opencv_needs MILLPOND_OPENCV_INCLUDE_DIR)
# Debian has no build of it for MinGW, so on Windows the tests supply what they call.
if(NOT WIN32)
    find_library(MILLPOND_OPENCV_LIBRARY opencv_core DOC "OpenCV's core, which need not have CUDA")
    list(APPEND opencv_needs MILLPOND_OPENCV_LIBRARY)
endif()
find_path(MILLPOND_CCCL_INCLUDE_DIR cuda/__memory_resource/resource.h
    HINTS ${MILLPOND_CUDA_INCLUDE_DIR} PATH_SUFFIXES cccl DOC "The folder with cuda/ and thrust/")
find_path(MILLPOND_RMM_INCLUDE_DIR rmm/resource_ref.hpp DOC "The folder with rmm/ and rapids/")

function(add_skipped_test name reason)
    add_test(NAME adapters.${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
    set_tests_properties(adapters.${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endfunction()

# add_adapted_library(NAME ADVICE VARIABLE...): all of them need CUDA's headers too.
function(add_adapted_library name advice)
    foreach(variable IN LISTS ARGN ITEMS MILLPOND_CUDA_INCLUDE_DIR)
        if(${variable})
            continue()
        endif()
        set(reason "${variable} was not found; ${advice}, and set CUDA_HOME")
        if(MILLPOND_REQUIRE_ADAPTER_LIBRARIES)
            message(FATAL_ERROR "The tests of ${name} would be skipped: ${reason}")
        endif()
        add_skipped_test(needs_${name} "${reason}")
        return()
    endforeach()
    # An imported target's headers count as system headers, so our warnings do not apply to them.
    add_library(adapted_${name} INTERFACE IMPORTED)
endfunction()

set(fetch "run tests/adapters/fetch-headers.sh")
add_adapted_library(opencv "install libopencv-core-dev" ${opencv_needs})
add_adapted_library(cccl ${fetch} MILLPOND_CCCL_INCLUDE_DIR)
add_adapted_library(rmm ${fetch} MILLPOND_RMM_INCLUDE_DIR MILLPOND_CUDA_RUNTIME)

if(TARGET adapted_opencv)
    target_include_directories(adapted_opencv INTERFACE
        ${MILLPOND_OPENCV_INCLUDE_DIR} ${MILLPOND_CUDA_INCLUDE_DIR})
    target_link_libraries(adapted_opencv INTERFACE ${MILLPOND_OPENCV_LIBRARY})
endif()
if(TARGET adapted_cccl)
    target_include_directories(adapted_cccl INTERFACE
        ${MILLPOND_CCCL_INCLUDE_DIR} ${MILLPOND_CUDA_INCLUDE_DIR})
    target_compile_definitions(adapted_cccl INTERFACE
        LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE)
endif()
if(TARGET adapted_rmm)
    # RMM brings its own CCCL, which must come before the toolkit's.
    target_include_directories(adapted_rmm INTERFACE
        ${MILLPOND_RMM_INCLUDE_DIR} ${MILLPOND_RMM_INCLUDE_DIR}/rapids ${MILLPOND_CUDA_INCLUDE_DIR})
    # Only for the text of CCCL's errors.
    target_link_libraries(adapted_rmm INTERFACE ${MILLPOND_CUDA_RUNTIME})
endif()
