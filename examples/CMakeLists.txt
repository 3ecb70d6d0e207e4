add_executable(first_block first_block.c)
target_link_libraries(first_block PRIVATE millpond)
set_target_properties(first_block PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(MILLPOND_TESTS)
    add_test(NAME example.first_block COMMAND first_block)
    set_tests_properties(example.first_block PROPERTIES LABELS emulator
        ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator)
    add_test(NAME example.first_block.gpu COMMAND first_block)
    set_tests_properties(example.first_block.gpu PROPERTIES LABELS gpu)
endif()
