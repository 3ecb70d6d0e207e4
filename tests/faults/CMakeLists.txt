# The fault sweep. The drop-in's objects are linked in, so that their allocations are wrapped too.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(millpond_fault_tests ${sources} $<TARGET_OBJECTS:millpond_dropin>)
target_link_libraries(millpond_fault_tests PRIVATE millpond_test_support millpond_report)
add_dependencies(millpond_fault_tests millpond_dropin millpond_emulator)
foreach(function malloc calloc realloc posix_memalign free mmap munmap pthread_create)
    target_link_options(millpond_fault_tests PRIVATE LINKER:--wrap=${function})
endforeach()

# The name under which the drop-in looks for the driver.
add_custom_command(TARGET millpond_fault_tests POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink
        $<TARGET_FILE:millpond_emulator> ${CMAKE_CURRENT_BINARY_DIR}/libmillpond-driver.so)

# TSan would sleep a second at the exit of every run.
set(environment
    LD_LIBRARY_PATH=$<TARGET_FILE_DIR:millpond_emulator>:${CMAKE_CURRENT_BINARY_DIR}
    TSAN_OPTIONS=$ENV{TSAN_OPTIONS}:atexit_sleep_ms=0)
foreach(part pool host copy dropin recorder check)
    add_test(NAME faults.${part} COMMAND millpond_fault_tests sweep_${part}_)
    set_tests_properties(faults.${part} PROPERTIES LABELS emulator ENVIRONMENT "${environment}")
endforeach()
