# The stand-in libcuda.so.1 of `millpond run`.

# Linking against this empty library leaves a dependency on its name, which the command satisfies
# with a link to the real driver. That is how all other symbols fall through.
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/driver_name.c CONTENT "typedef int nothing;\n")
add_library(millpond_driver_name SHARED ${CMAKE_CURRENT_BINARY_DIR}/driver_name.c)
set_target_properties(millpond_driver_name PROPERTIES
    OUTPUT_NAME millpond-driver LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/activity\\.c$")
add_library(millpond_dropin SHARED ${sources})

include(${PROJECT_SOURCE_DIR}/cmake/CudaToolkit.cmake)
if(MILLPOND_CUDA_INCLUDE_DIR AND MILLPOND_CUPTI_INCLUDE_DIR)
    target_sources(millpond_dropin PRIVATE activity.c)
    target_compile_definitions(millpond_dropin PRIVATE MP_HAS_CUPTI)
    target_include_directories(millpond_dropin
        SYSTEM PRIVATE ${MILLPOND_CUPTI_INCLUDE_DIR} ${MILLPOND_CUDA_INCLUDE_DIR})
elseif(MILLPOND_REQUIRE_CUDA_HEADERS)
    message(FATAL_ERROR "cupti.h was not found. Point CUDA_HOME at a toolkit that has it.")
else()
    message(STATUS "cupti.h was not found, so millpond explain will not trace kernels")
endif()

target_link_libraries(millpond_dropin PRIVATE millpond_inner millpond_driver_name)
# Its names are the driver's too, and the pool's own must not stand in for a program's copy.
target_link_options(millpond_dropin PRIVATE
    LINKER:--no-as-needed LINKER:-Bsymbolic LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
set_target_properties(millpond_dropin PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/millpond/dropin
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
