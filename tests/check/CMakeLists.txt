# The checking mode, on a program with planted bugs that uses the pool or the driver alone.
add_executable(check_subject subject.c)
target_link_libraries(check_subject PRIVATE millpond_inner)
# Each of its calls must keep a line of its own.
target_compile_options(check_subject PRIVATE -g -O0)

add_executable(millpond_check_tests findings.c pool.c)
target_link_libraries(millpond_check_tests PRIVATE millpond_test_support)
add_dependencies(millpond_check_tests check_subject millpond_cli millpond_dropin)

set(emulator LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator)
set(programs CHECK_SUBJECT=$<TARGET_FILE:check_subject> CHECK_COMMAND=$<TARGET_FILE:millpond_cli>
    TSAN_OPTIONS=$ENV{TSAN_OPTIONS}:atexit_sleep_ms=0 MILLPOND_CHECK=1)
foreach(profile default old)
    add_test(NAME check.${profile} COMMAND millpond_check_tests)
    set_tests_properties(check.${profile} PROPERTIES LABELS emulator
        ENVIRONMENT "${programs};${emulator};MILLPOND_EMULATOR_PROFILE=${profile}")
endforeach()

add_test(NAME gpu.check COMMAND millpond_check_tests)
set_tests_properties(gpu.check PROPERTIES LABELS gpu RUN_SERIAL ON ENVIRONMENT "${programs}")
