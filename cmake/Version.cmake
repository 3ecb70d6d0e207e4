# Sets header_version. The version is written once, in millpond.h; pyproject.toml reads it too.
set(header ${CMAKE_CURRENT_LIST_DIR}/../include/millpond.h)
file(STRINGS ${header} version_lines REGEX "^#define MILLPOND_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . header_version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
