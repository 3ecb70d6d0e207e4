# What the library and the drop-in write. The same tests run on the emulator and on a GPU.
add_executable(millpond_record_tests library.c support.c)
target_link_libraries(millpond_record_tests PRIVATE millpond_test_support millpond_report)

if(TARGET millpond_dropin)
    target_sources(millpond_record_tests PRIVATE dropin.c)
    add_executable(record_program program.c)
    target_link_libraries(record_program PRIVATE millpond_inner)
    add_dependencies(millpond_record_tests record_program millpond_cli millpond_dropin)
endif()

foreach(profile default old)
    add_test(NAME record.${profile} COMMAND millpond_record_tests)
    set(environment
        LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator
        MILLPOND_EMULATOR_PROFILE=${profile})
    set_tests_properties(record.${profile} PROPERTIES LABELS emulator ENVIRONMENT "${environment}")
endforeach()

add_test(NAME record.gpu COMMAND millpond_record_tests)
set_tests_properties(record.gpu PROPERTIES LABELS gpu RUN_SERIAL ON)
