add_subdirectory(subject)

add_executable(symbols_names names.c)
set(names names)
if(TARGET subject_plain)
    add_executable(symbols_stacks stacks.c scene.c)
    target_compile_definitions(symbols_stacks PRIVATE
        SUBJECT_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/subject")
    add_dependencies(symbols_stacks subject_plain subject_fixed subject_named subject_other)
    list(APPEND names stacks)
endif()

foreach(name IN LISTS names)
    target_link_libraries(symbols_${name} PRIVATE millpond_report millpond_test_texts)
    set_target_properties(symbols_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME symbols.${name} COMMAND symbols_${name})
endforeach()
