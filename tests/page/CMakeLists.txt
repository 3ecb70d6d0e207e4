set(MILLPOND_BROWSER_TEST AUTO CACHE STRING
    "The page's test in Chromium: AUTO skips it without one, ON fails, OFF always skips")

function(add_page_program name)
    add_executable(page_${name} ${ARGN})
    target_link_libraries(page_${name} PRIVATE
        millpond_report millpond_test_builder millpond_cmocka)
    set_target_properties(page_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

add_page_program(size size.c samples.c)
add_test(NAME page.size COMMAND page_size)

add_page_program(browser behaviour.c browser.c samples.c)
target_compile_definitions(page_browser PRIVATE
    RECORDINGS_FOLDER="${PROJECT_SOURCE_DIR}/tests/recordings")

find_program(MILLPOND_CHROMIUM NAMES chromium google-chrome)
if(MILLPOND_BROWSER_TEST AND MILLPOND_CHROMIUM)
    add_test(NAME page.browser COMMAND page_browser ${MILLPOND_CHROMIUM})
    set_tests_properties(page.browser PROPERTIES TIMEOUT 600)
    return()
endif()

if(NOT MILLPOND_BROWSER_TEST)
    set(reason "skipped: MILLPOND_BROWSER_TEST is off")
else()
    set(reason "skipped: no chromium was found; set MILLPOND_CHROMIUM")
    if(NOT MILLPOND_BROWSER_TEST STREQUAL AUTO)
        message(FATAL_ERROR "The page's test in a browser would be ${reason}")
    endif()
endif()
add_test(NAME page.needs_chromium COMMAND ${CMAKE_COMMAND} -E echo "${reason}")
set_tests_properties(page.needs_chromium PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
