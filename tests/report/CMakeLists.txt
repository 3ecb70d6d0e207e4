# Loading recordings, their memory accounts and call sites, and replaying them.
foreach(name loading blocks accounts readings sites damage replaying)
    add_executable(report_${name} ${name}.c)
    target_link_libraries(report_${name} PRIVATE report_support)
    set_target_properties(report_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME report.${name} COMMAND report_${name})
endforeach()

add_library(report_support STATIC support.c)
set_target_properties(report_support PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(report_support PUBLIC millpond_report millpond_test_builder millpond_cmocka)

target_link_libraries(report_replaying PRIVATE millpond_commands replay_support)
add_dependencies(report_replaying millpond_cli millpond_emulator)
set_tests_properties(report.replaying PROPERTIES LABELS emulator
    ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator)
