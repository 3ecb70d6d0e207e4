# Makes the shared library millpond.dll, which exports the calls that the version script names.
set(version_script ${PROJECT_SOURCE_DIR}/src/exports.map)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_script})
file(READ ${version_script} calls)
string(REGEX MATCHALL "millpond_[a-z0-9_]+" calls "${calls}")
list(JOIN calls "\n    " calls)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/millpond.def
    CONTENT "LIBRARY millpond.dll\nEXPORTS\n    ${calls}\n")

target_sources(millpond PRIVATE ${PROJECT_BINARY_DIR}/millpond.def)
set_target_properties(millpond PROPERTIES PREFIX "")
forbid_extensions(millpond_objects)

if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    target_sources(millpond PRIVATE ${PROJECT_SOURCE_DIR}/src/os/windows_dll.c)
    target_link_options(millpond PRIVATE LINKER:--wrap=__mingwthr_key_dtor)
endif()
