# The runner and helpers of the tests that use the library as a program would.
find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
    message(FATAL_ERROR "The tests need cmocka (libcmocka-dev on Debian and Ubuntu).")
endif()

add_library(millpond_test_support STATIC
    accounts.c blocks.c driver.c fixture.c runner.c streams.c threads.c)
target_include_directories(millpond_test_support PUBLIC ..)
target_include_directories(millpond_test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
string(REPLACE "," "+" sanitizers "${MILLPOND_SANITIZE}")
target_compile_definitions(millpond_test_support PUBLIC SANITIZED=$<BOOL:${sanitizers}>)
target_link_libraries(millpond_test_support PUBLIC
    millpond_inner ${CMOCKA_LIBRARY} Threads::Threads)
