# What earlier releases wrote, and programs that were built against them, must go on working.
# scripts/check-abi.sh compares the library with libmillpond.abi.
add_executable(compatibility_recordings recordings.c)
target_link_libraries(compatibility_recordings PRIVATE millpond_report millpond_cmocka)
target_compile_definitions(compatibility_recordings PRIVATE
    RECORDINGS_FOLDER="${PROJECT_SOURCE_DIR}/tests/recordings")
add_test(NAME compatibility.recordings COMMAND compatibility_recordings)

if(WIN32)
    return()
endif()

# The library as it was linked before it had a version script. Only the linker sees this one.
add_library(compatibility_unversioned SHARED $<TARGET_OBJECTS:millpond_objects>)
target_link_libraries(compatibility_unversioned PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(compatibility_unversioned PUBLIC ${PROJECT_SOURCE_DIR}/include)
set_target_properties(compatibility_unversioned PROPERTIES
    OUTPUT_NAME millpond SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/earlier)

add_executable(compatibility_earlier_program earlier_program.c)
target_link_libraries(compatibility_earlier_program PRIVATE
    compatibility_unversioned millpond_cmocka ${CMAKE_DL_LIBS})
target_compile_definitions(compatibility_earlier_program PRIVATE
    BUILT_LIBRARY="$<TARGET_SONAME_FILE:millpond>")
set_target_properties(compatibility_earlier_program PROPERTIES
    SKIP_BUILD_RPATH ON POSITION_INDEPENDENT_CODE ON)
add_dependencies(compatibility_earlier_program millpond millpond_emulator)

add_test(NAME compatibility.earlier_program COMMAND compatibility_earlier_program)
set_tests_properties(compatibility.earlier_program PROPERTIES LABELS emulator ENVIRONMENT
    LD_LIBRARY_PATH=$<TARGET_FILE_DIR:millpond>:$<TARGET_FILE_DIR:millpond_emulator>)
