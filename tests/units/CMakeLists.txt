# The library's parts through their inner headers, in states that are hard to reach from outside.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(millpond_units_tests ${sources})
target_link_libraries(millpond_units_tests PRIVATE millpond_test_support)
add_dependencies(millpond_units_tests millpond_emulator)

add_test(NAME units.default COMMAND millpond_units_tests)
set_tests_properties(units.default PROPERTIES LABELS emulator
    ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator)
