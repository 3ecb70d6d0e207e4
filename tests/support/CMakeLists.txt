# The runner and helpers of the tests that use the library as a program would.
add_library(millpond_test_support STATIC
    accounts.c blocks.c driver.c fixture.c runner.c streams.c threads.c)
target_include_directories(millpond_test_support PUBLIC ..)
string(REPLACE "," "+" sanitizers "${MILLPOND_SANITIZE}")
target_compile_definitions(millpond_test_support PUBLIC SANITIZED=$<BOOL:${sanitizers}>)
target_link_libraries(millpond_test_support PUBLIC
    millpond_inner millpond_cmocka Threads::Threads)

# Writes synthetic recordings.
add_library(millpond_test_builder STATIC builder.c)
target_include_directories(millpond_test_builder PUBLIC .. ${PROJECT_SOURCE_DIR}/src)
