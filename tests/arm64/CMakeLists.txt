# For scripts/test-arm64.sh: the pool on the ARM boards that tests/pool leaves out.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    return()
endif()

add_test(NAME pool.orin COMMAND millpond_pool_tests -case_19 -sabotage)
# Before CUDA 9.2 a stream does not tell its context, so one of another device is refused.
add_test(NAME pool.drive COMMAND millpond_pool_tests -case_19 -sabotage
    -a_block_is_on_the_device_of_its_stream)

foreach(profile orin drive)
    set(environment
        LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator
        MILLPOND_EMULATOR_PROFILE=${profile})
    set_tests_properties(pool.${profile} PROPERTIES LABELS emulator ENVIRONMENT "${environment}")
endforeach()
