# Proves src/driver/ and millpond.h against NVIDIA's own headers.
include(${PROJECT_SOURCE_DIR}/cmake/CudaToolkit.cmake)
option(MILLPOND_REQUIRE_CUDA_HEADERS "Fail, instead of skipping, without cuda.h" OFF)

# The headers must know the newest call in the table.
set(driver ${PROJECT_SOURCE_DIR}/src/driver)
file(READ ${driver}/calls.h calls)
string(REGEX MATCHALL " [0-9]+," versions "${calls}")
string(REGEX MATCHALL "[0-9]+" versions "${versions}")
set(newest_call 0)
foreach(version IN LISTS versions)
    if(version GREATER newest_call)
        set(newest_call ${version})
    endif()
endforeach()

set(cuda_version 0)
if(MILLPOND_CUDA_INCLUDE_DIR)
    file(STRINGS ${MILLPOND_CUDA_INCLUDE_DIR}/cuda.h line REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" cuda_version "${line}")
endif()
if(cuda_version LESS newest_call)
    set(reason "skipped: no cuda.h of version ${newest_call} or newer was found; set CUDA_HOME")
    if(MILLPOND_REQUIRE_CUDA_HEADERS)
        message(FATAL_ERROR "The ABI tests would be ${reason}")
    endif()
    add_test(NAME abi.needs_cuda_headers COMMAND ${CMAKE_COMMAND} -E echo "${reason}")
    set_tests_properties(abi.needs_cuda_headers PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
    return()
endif()

enable_language(CXX)
set(typedefs ${MILLPOND_CUDA_INCLUDE_DIR}/cudaTypedefs.h)
add_custom_command(OUTPUT our_types.h driver_lists.h
    COMMAND ${CMAKE_COMMAND} -DDRIVER=${driver} -DTYPEDEFS=${typedefs}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/generate.cmake
    DEPENDS generate.cmake ${driver}/types.h ${driver}/calls.h ${typedefs} VERBATIM)

function(add_abi_test name)
    add_executable(abi_${name} ${ARGN})
    target_include_directories(abi_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${driver}/..)
    target_include_directories(abi_${name} SYSTEM PRIVATE
        ${MILLPOND_CUDA_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(abi_${name} PRIVATE millpond_cmocka)
    set_target_properties(abi_${name} PROPERTIES CXX_STANDARD 11
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME abi.${name} COMMAND abi_${name})
endfunction()

add_abi_test(driver driver_test.c our_types.h driver_lists.h)
add_abi_test(streams streams_test.c streams_from_cpp.cpp)
add_abi_test(streams_per_thread streams_test.c streams_from_cpp.cpp)
target_compile_definitions(abi_streams_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
