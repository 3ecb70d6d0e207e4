# A CUDA driver for machines without a GPU. It shares only the ABI's declarations with the library.
file(GLOB sources CONFIGURE_DEPENDS *.c)

add_library(millpond_emulator SHARED ${sources})
target_include_directories(millpond_emulator PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(millpond_emulator PRIVATE Threads::Threads)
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
