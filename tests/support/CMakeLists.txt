# The runner and helpers of the tests that use the library as a program would.
set(sources accounts.c blocks.c driver.c fixture.c runner.c streams.c threads.c
    linux_process.c windows_process.c)
keep_this_platform(sources)
add_library(millpond_test_support STATIC ${sources})
target_include_directories(millpond_test_support PUBLIC ..)
string(REPLACE "," "+" sanitizers "${MILLPOND_SANITIZE}")
target_compile_definitions(millpond_test_support PUBLIC SANITIZED=$<BOOL:${sanitizers}>)
target_link_libraries(millpond_test_support PUBLIC
    millpond_inner millpond_cmocka Threads::Threads)

# Writes synthetic recordings.
add_library(millpond_test_builder STATIC builder.c)
target_include_directories(millpond_test_builder PUBLIC .. ${PROJECT_SOURCE_DIR}/src)

# Asserts on texts.
add_library(millpond_test_texts STATIC texts.c)
target_include_directories(millpond_test_texts PUBLIC ..)
target_link_libraries(millpond_test_texts PUBLIC millpond_cmocka)

# Runs the command.
set(sources linux_command.c windows_command.c)
keep_this_platform(sources)
add_library(millpond_test_command STATIC ${sources})
target_include_directories(millpond_test_command PUBLIC ..)
target_compile_definitions(millpond_test_command PRIVATE
    COMMAND_PATH="$<TARGET_FILE:millpond_cli>")
add_dependencies(millpond_test_command millpond_cli)

# Every test program gets these, through cmocka's target. The manifest makes its paths UTF-8.
if(WIN32)
    enable_language(RC)
    add_library(millpond_test_libc OBJECT windows_libc.c)
    target_include_directories(millpond_test_libc PRIVATE ..)
    add_library(millpond_test_manifest OBJECT ${PROJECT_SOURCE_DIR}/src/cli/millpond.rc)
    target_link_libraries(millpond_cmocka INTERFACE
        $<TARGET_OBJECTS:millpond_test_libc> $<TARGET_OBJECTS:millpond_test_manifest>
        millpond_test_libc millpond_test_manifest)
    target_link_options(millpond_cmocka INTERFACE LINKER:--disable-dynamicbase)
endif()
