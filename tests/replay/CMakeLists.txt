add_library(replay_support STATIC support.c)
set_target_properties(replay_support PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(replay_support PUBLIC
    millpond_trace millpond_test_command millpond_test_texts)
target_compile_definitions(replay_support PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

foreach(name numbers reading passes command workloads)
    add_executable(replay_${name} ${name}.c)
    target_link_libraries(replay_${name} PRIVATE replay_support)
    set_target_properties(replay_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_link_libraries(replay_passes PRIVATE millpond_commands)

add_test(NAME replay.numbers COMMAND replay_numbers)
add_test(NAME replay.reading COMMAND replay_reading)

# The argument is the driver that the test must find, so a missing GPU fails instead of passing.
foreach(name passes command workloads)
    add_dependencies(replay_${name} millpond_cli millpond_emulator)
    add_test(NAME replay.${name}.emulator COMMAND replay_${name} emulator)
    set_tests_properties(replay.${name}.emulator PROPERTIES LABELS emulator
        ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator)
    # Peak held is read from the whole device, which other tests would disturb.
    add_test(NAME replay.${name}.gpu COMMAND replay_${name} gpu)
    set_tests_properties(replay.${name}.gpu PROPERTIES LABELS gpu RUN_SERIAL ON)
endforeach()
