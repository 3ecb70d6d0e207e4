# The `millpond` command. All but main.c is in libraries, so that tests can link it.
file(GLOB trace_sources CONFIGURE_DEPENDS ../trace/*.c)
add_library(millpond_trace STATIC ${trace_sources})
target_include_directories(millpond_trace PUBLIC ..)

file(GLOB command_sources CONFIGURE_DEPENDS *.c ../os/*_command.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
keep_this_platform(command_sources)
if(WIN32)
    # These serve only `run` and `explain`.
    list(FILTER command_sources EXCLUDE REGEX
        "/(run[a-z_]*|explain[a-z_]*|child|counters|links|preload)\\.c$")
endif()
add_library(millpond_commands STATIC ${command_sources})
target_link_libraries(millpond_commands PUBLIC millpond_report millpond_trace millpond_inner)

# The lib folder is for what gets installed.
set_target_properties(millpond_trace millpond_commands PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(millpond_cli main.c)
target_link_libraries(millpond_cli PRIVATE millpond_commands)
set_target_properties(millpond_cli PROPERTIES OUTPUT_NAME millpond)
forbid_extensions(millpond_trace millpond_commands millpond_cli)

# Windows' shells leave wildcards to the program.
if(MSVC)
    target_sources(millpond_cli PRIVATE millpond.manifest)
    target_link_options(millpond_cli PRIVATE setargv.obj)
    # The DLL's has the same name.
    set_target_properties(millpond_cli PROPERTIES PDB_NAME millpond_cli)
elseif(MINGW)
    enable_language(RC)
    target_sources(millpond_cli PRIVATE millpond.rc)
    set_source_files_properties(millpond.rc PROPERTIES
        OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/millpond.manifest)
    target_link_options(millpond_cli PRIVATE -l:CRT_glob.o)
endif()
