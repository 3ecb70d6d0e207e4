# The wrapped program is built here, because only a sanitized program can load a sanitized drop-in.
add_executable(explain_probe probe.c)
target_link_libraries(explain_probe PRIVATE millpond_inner)
target_compile_options(explain_probe PRIVATE -g)

add_library(explain_support STATIC support.c)
target_link_libraries(explain_support PUBLIC
    millpond_commands millpond_test_builder millpond_test_texts)
target_compile_definitions(explain_support PRIVATE
    BUILT_COMMAND="$<TARGET_FILE:millpond_cli>" BUILT_PROBE="$<TARGET_FILE:explain_probe>"
    EMULATOR_FOLDER="$<TARGET_FILE_DIR:millpond_emulator>")
set_target_properties(explain_probe explain_support PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(name command forms report)
    add_executable(explain_${name} ${name}.c)
    target_link_libraries(explain_${name} PRIVATE explain_support)
    set_target_properties(explain_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME explain.${name} COMMAND explain_${name})
    set_tests_properties(explain.${name} PROPERTIES LABELS emulator)
endforeach()
add_dependencies(explain_report millpond_cli)
add_dependencies(explain_command millpond_cli millpond_dropin millpond_emulator explain_probe)
