foreach(name prediction command)
    add_executable(cost_${name} ${name}.c)
    target_link_libraries(cost_${name} PRIVATE millpond_inner millpond_cmocka)
    set_target_properties(cost_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(cost_${name} millpond_emulator)
endforeach()
target_link_libraries(cost_command PRIVATE millpond_commands millpond_test_command m)

add_test(NAME cost.prediction COMMAND cost_prediction ${CMAKE_CURRENT_SOURCE_DIR}/h200.txt)
add_test(NAME cost.command.emulator COMMAND cost_command emulator)
set_tests_properties(cost.prediction cost.command.emulator PROPERTIES LABELS emulator
    ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator)

# Free memory is the whole device's, which other tests would disturb.
add_test(NAME cost.command.gpu COMMAND cost_command gpu)
set_tests_properties(cost.command.gpu PROPERTIES LABELS gpu RUN_SERIAL ON)
