# Every program that these tests wrap is built here, because a sanitized drop-in can be loaded only
# by a sanitized program.
add_executable(run_probe probe.c)
target_link_libraries(run_probe PRIVATE millpond_inner)

add_library(run_support STATIC support.c)
target_link_libraries(run_support PUBLIC
    millpond_commands millpond_test_texts)
target_compile_definitions(run_support PRIVATE
    BUILT_COMMAND="$<TARGET_FILE:millpond_cli>" BUILT_DROPIN="$<TARGET_FILE:millpond_dropin>"
    BUILT_EMULATOR="$<TARGET_FILE:millpond_emulator>" BUILT_PROBE="$<TARGET_FILE:run_probe>")

foreach(name command links signals)
    add_executable(run_${name} ${name}.c)
    target_link_libraries(run_${name} PRIVATE run_support)
    add_dependencies(run_${name} millpond_cli millpond_dropin millpond_emulator run_probe)
    add_test(NAME run.${name} COMMAND run_${name})
    set_tests_properties(run.${name} PROPERTIES LABELS emulator)
endforeach()

set_target_properties(run_probe run_support run_command run_links run_signals PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
