# The stand-in libcuda.so.1 of `millpond run`.

# Linking against this empty library leaves a dependency on its name, which the command satisfies
# with a link to the real driver. That is how all other symbols fall through.
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/driver_name.c CONTENT "typedef int nothing;\n")
add_library(millpond_driver_name SHARED ${CMAKE_CURRENT_BINARY_DIR}/driver_name.c)
set_target_properties(millpond_driver_name PROPERTIES
    OUTPUT_NAME millpond-driver LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(millpond_dropin SHARED ${sources})
target_link_libraries(millpond_dropin PRIVATE millpond_inner millpond_driver_name)
# Its names are the driver's too, and the pool's own must not stand in for a program's copy.
target_link_options(millpond_dropin PRIVATE
    LINKER:--no-as-needed LINKER:-Bsymbolic LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
set_target_properties(millpond_dropin PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/millpond/dropin
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
