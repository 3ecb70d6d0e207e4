# Tests of the emulator itself. Those of driver behaviour run on a GPU too, which keeps it honest.
set(sources support.c ../../emulator/linux.c ../../emulator/windows.c)
keep_this_platform(sources)
add_library(emulator_test_support STATIC ${sources})
target_include_directories(emulator_test_support
    PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/emulator)
target_link_libraries(emulator_test_support
    PUBLIC millpond_static millpond_cmocka Threads::Threads)

foreach(topic streams captures memory copies registration races controls profiles)
    add_executable(emulator_${topic}_test ${topic}.c)
    target_link_libraries(emulator_${topic}_test PRIVATE emulator_test_support)
    set_target_properties(emulator_${topic}_test PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(emulator_${topic}_test millpond_emulator)
endforeach()

function(add_test_of_emulator name)
    add_test(NAME emulator.${name} COMMAND ${ARGN})
    set(environment
        LD_LIBRARY_PATH=$<TARGET_FILE_DIR:millpond_emulator>
        MILLPOND_EMULATOR_PROFILE=
        MILLPOND_EMULATOR_MEMORY=)
    set_tests_properties(emulator.${name} PROPERTIES
        LABELS emulator TIMEOUT 120 ENVIRONMENT "${environment}")
endfunction()

foreach(topic streams captures memory copies registration races controls)
    add_test_of_emulator(${topic} emulator_${topic}_test)
endforeach()
foreach(test multi old cuda11 cuda12 novmm smallva nomap tegra drive orin none variables)
    add_test_of_emulator(profiles.${test} emulator_profiles_test ${test})
endforeach()
# On Windows all of a program's exit handlers run before a DLL's.
if(NOT WIN32)
    add_test_of_emulator(profiles.leaving emulator_profiles_test leaving)
endif()

# They read the device's free memory, so nothing else may use the GPU meanwhile.
foreach(topic streams captures memory copies registration)
    add_test(NAME gpu.driver.${topic} COMMAND emulator_${topic}_test)
    set_tests_properties(gpu.driver.${topic} PROPERTIES LABELS gpu TIMEOUT 120 RUN_SERIAL ON)
endforeach()
