# The analysis of recordings and its forms, for the command.
find_package(PkgConfig REQUIRED)
pkg_check_modules(REPORT REQUIRED IMPORTED_TARGET libdw libelf jansson)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(millpond_report STATIC ${sources})
target_link_libraries(millpond_report PUBLIC millpond_trace millpond_inner PkgConfig::REPORT)
# For its demangler.
target_link_libraries(millpond_report PRIVATE stdc++)
set_target_properties(millpond_report PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include(page/page.cmake)
