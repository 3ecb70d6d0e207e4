# What only Windows has: its search for DLLs, the DLL's life, UTF-8, and the command without libdw.
add_executable(millpond_windows_tests command.c library.c ../record/support.c)
target_include_directories(millpond_windows_tests PRIVATE ..)
target_link_libraries(millpond_windows_tests PRIVATE
    millpond_test_support millpond_test_command millpond_report)
target_compile_definitions(millpond_windows_tests PRIVATE
    EMULATOR_PATH="$<TARGET_FILE:millpond_emulator>"
    RECORDINGS_FOLDER="${PROJECT_SOURCE_DIR}/tests/recordings")
add_dependencies(millpond_windows_tests millpond millpond_emulator)

add_test(NAME windows.emulator COMMAND millpond_windows_tests)
set_tests_properties(windows.emulator PROPERTIES LABELS emulator
    ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:millpond_emulator>)
