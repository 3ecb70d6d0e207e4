# A CUDA driver for machines without a GPU. It shares only the ABI's declarations with the library.
file(GLOB sources CONFIGURE_DEPENDS *.c)
keep_this_platform(sources)

add_library(millpond_emulator SHARED ${sources})
target_include_directories(millpond_emulator PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(millpond_emulator PRIVATE Threads::Threads)

if(WIN32)
    file(READ exports.h calls)
    file(READ control.h controls)
    string(REGEX MATCHALL "CALL\\(cu[A-Za-z0-9_]+|millpond_emulator_[a-z_]+" names
        "${calls} ${controls}")
    list(TRANSFORM names REPLACE "CALL\\(" "")
    list(REMOVE_DUPLICATES names)
    list(JOIN names "\n    " names)
    file(GENERATE OUTPUT nvcuda.def CONTENT "EXPORTS\n    ${names}\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS exports.h control.h)
    target_sources(millpond_emulator PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/nvcuda.def)
    set_target_properties(millpond_emulator PROPERTIES PREFIX "" OUTPUT_NAME nvcuda
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/millpond/emulator
        ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    return()
endif()

set_target_properties(millpond_emulator PROPERTIES
    OUTPUT_NAME cuda
    SOVERSION 1
    C_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/millpond/emulator
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Its threads and handlers outlive any dlclose, and cuGetProcAddress answers with its own functions
# even if a preloaded library has the same names.
target_link_options(millpond_emulator PRIVATE LINKER:-Bsymbolic-functions
    LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
