# The analysis of recordings and its forms, for the command.
find_package(PkgConfig REQUIRED)
pkg_check_modules(REPORT REQUIRED IMPORTED_TARGET libdw libelf jansson)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(millpond_report STATIC ${sources})
target_link_libraries(millpond_report PUBLIC millpond_trace millpond_inner PkgConfig::REPORT)
# For its demangler. symbols_demangle.c says why the static one is better.
include(CheckLibraryExists)
check_library_exists(supc++ __gcclibcxx_demangle_callback "" MILLPOND_DEMANGLES_IN_PIECES)
if(MILLPOND_DEMANGLES_IN_PIECES)
    set_property(SOURCE symbols_demangle.c PROPERTY COMPILE_DEFINITIONS MP_DEMANGLES_IN_PIECES)
    target_link_libraries(millpond_report PRIVATE supc++)
else()
    target_link_libraries(millpond_report PRIVATE stdc++)
endif()
set_target_properties(millpond_report PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include(page/page.cmake)
