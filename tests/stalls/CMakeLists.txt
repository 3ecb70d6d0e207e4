# The analysis of time and the findings, on recordings from a GPU and on synthetic ones.
foreach(name recorded paths findings)
    add_executable(stalls_${name} ${name}.c support.c)
    target_link_libraries(stalls_${name} PRIVATE
        millpond_report millpond_test_builder millpond_cmocka)
    target_compile_definitions(stalls_${name} PRIVATE
        RECORDINGS_FOLDER="${PROJECT_SOURCE_DIR}/tests/recordings")
    set_target_properties(stalls_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME stalls.${name} COMMAND stalls_${name})
endforeach()
