# The `millpond` command. All but main.c is in libraries, so that tests can link it.
file(GLOB trace_sources CONFIGURE_DEPENDS ../trace/*.c)
add_library(millpond_trace STATIC ${trace_sources})
target_include_directories(millpond_trace PUBLIC ..)

file(GLOB command_sources CONFIGURE_DEPENDS *.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(millpond_commands STATIC ${command_sources})
target_link_libraries(millpond_commands PUBLIC millpond_report millpond_trace millpond_inner)

# The lib folder is for what gets installed.
set_target_properties(millpond_trace millpond_commands PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(millpond_cli main.c)
target_link_libraries(millpond_cli PRIVATE millpond_commands)
set_target_properties(millpond_cli PROPERTIES OUTPUT_NAME millpond)
