# One driver-API program, played with and without `millpond run`.
add_executable(dropin_program
    captures.c copies.c corners.c ipc.c lifetime.c main.c program.c queries.c sequence.c space.c
    waiting.c)
target_include_directories(dropin_program
    PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/emulator)
target_link_libraries(dropin_program PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_executable(dropin_test compare.c)
target_link_libraries(dropin_test PRIVATE millpond_cmocka)
target_compile_definitions(dropin_test PRIVATE
    BUILT_COMMAND="$<TARGET_FILE:millpond_cli>" BUILT_PROGRAM="$<TARGET_FILE:dropin_program>")
add_dependencies(dropin_test dropin_program millpond_cli millpond_dropin millpond_emulator)
set_target_properties(dropin_program dropin_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The drop-in is loaded ahead of ASan's runtime, and TSan would sleep a second at every exit.
set(sanitizers
    ASAN_OPTIONS=$ENV{ASAN_OPTIONS}:verify_asan_link_order=0
    TSAN_OPTIONS=$ENV{TSAN_OPTIONS}:atexit_sleep_ms=0)
set(emulated
    ${sanitizers} LD_LIBRARY_PATH=$<TARGET_FILE_DIR:millpond_emulator> MILLPOND_EMULATOR_MEMORY=)
foreach(profile default multi cuda12 old)
    add_test(NAME dropin.${profile} COMMAND dropin_test ${profile})
    set_tests_properties(dropin.${profile} PROPERTIES
        LABELS emulator TIMEOUT 300 ENVIRONMENT "${emulated}")
endforeach()

# It reads the device's free memory and fills the device, so nothing else may use the GPU meanwhile.
add_test(NAME gpu.dropin COMMAND dropin_test gpu)
set_tests_properties(gpu.dropin PROPERTIES
    LABELS gpu TIMEOUT 300 RUN_SERIAL ON ENVIRONMENT "${sanitizers}")
