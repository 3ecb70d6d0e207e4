# The fuzzers, which scripts/fuzz.sh builds and runs. Any other build gives each a main function
# that goes through its seeds once.
if(WIN32)
    return()
endif()
option(MILLPOND_FUZZ "Link the fuzzers with libFuzzer, which needs Clang" OFF)

# add_fuzzer(NAME SOURCES FILE... LIBRARIES LIBRARY... SEEDS FOLDER...)
function(add_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "SOURCES;LIBRARIES;SEEDS")
    set(target fuzz_${name})
    add_executable(${target} ${name}.c fuzzer.c ${fuzzer_SOURCES})
    target_include_directories(${target} PRIVATE ..)
    target_compile_definitions(${target} PRIVATE EMULATOR_PATH="$<TARGET_FILE:millpond_emulator>")
    target_link_libraries(${target} PRIVATE
        ${fuzzer_LIBRARIES} millpond_trace millpond_inner millpond_cmocka)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(${target} millpond_emulator)
    if(MILLPOND_FUZZ)
        target_link_options(${target} PRIVATE -fsanitize=fuzzer)
        return()
    endif()
    target_sources(${target} PRIVATE seeds_main.c)
    add_test(NAME fuzz.${name} COMMAND ${target} ${fuzzer_SEEDS}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(fuzz.${name} PROPERTIES LABELS emulator)
endfunction()

add_fuzzer(traces SOURCES trace_model.c SEEDS seeds/traces)
add_fuzzer(recordings SOURCES trace_model.c LIBRARIES millpond_commands SEEDS ../recordings)
add_fuzzer(options LIBRARIES millpond_commands SEEDS seeds/options)
add_fuzzer(calls SOURCES calls_model.c LIBRARIES millpond_test_support SEEDS seeds/calls)

# Only libFuzzer has the function that it calls, so elsewhere it is compiled and no more.
add_library(fuzz_mutator OBJECT recordings_mutator.c)
target_include_directories(fuzz_mutator PRIVATE ${PROJECT_SOURCE_DIR}/src)
if(MILLPOND_FUZZ)
    target_link_libraries(fuzz_recordings PRIVATE fuzz_mutator)
endif()

# A sanitizer or an emulated processor needs more addresses than the cap allows.
if(NOT MILLPOND_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_executable(fuzz_limits limits.c)
    target_link_libraries(fuzz_limits PRIVATE replay_support millpond_test_builder millpond_inner)
    target_compile_definitions(fuzz_limits PRIVATE
        DEMANGLES_IN_PIECES=$<BOOL:${MILLPOND_DEMANGLES_IN_PIECES}>)
    set_target_properties(fuzz_limits PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(fuzz_limits millpond_cli)
    add_test(NAME fuzz.limits COMMAND fuzz_limits)
endif()
