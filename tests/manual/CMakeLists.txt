# Each C example of the README and the manual becomes the body of a function, and must compile.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

set(source "#include \"surroundings.h\"\n")
set(count 0)
foreach(page IN LISTS pages)
    file(READ ${page} rest)
    # A comment in an example may quote a name, so only three backticks end one.
    string(REPLACE "```" "@" rest "${rest}")
    while(rest MATCHES "@c\n([^@]*)@(.*)")
        math(EXPR count "${count} + 1")
        string(APPEND source "void example_${count}(void)\n{\n${CMAKE_MATCH_1}}\n")
        set(rest "${CMAKE_MATCH_2}")
    endwhile()
endforeach()
if(count EQUAL 0)
    message(FATAL_ERROR "No C example was found in the manual")
endif()

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/examples.c "${source}")
add_test(NAME manual.c_examples COMMAND ${CMAKE_C_COMPILER} -std=c11 -Wall -Wextra -Werror
    -fsyntax-only -I${PROJECT_SOURCE_DIR}/include -I${CMAKE_CURRENT_SOURCE_DIR} examples.c)

# The machine's shell cannot start the programs of another processor.
if(NOT CMAKE_CROSSCOMPILING)
    # Built here, because only a sanitized program can load a sanitized drop-in.
    add_executable(manual_stand_in stand_in.c)
    target_link_libraries(manual_stand_in PRIVATE millpond_inner)
    set_target_properties(manual_stand_in PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(manual_stand_in millpond_cli millpond_dropin millpond_emulator)
    add_test(NAME manual.commands COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/commands.sh
        $<TARGET_FILE:millpond_cli> $<TARGET_FILE_DIR:millpond_emulator>
        $<TARGET_FILE:manual_stand_in>)
    set_tests_properties(manual.commands PROPERTIES LABELS emulator)
endif()
