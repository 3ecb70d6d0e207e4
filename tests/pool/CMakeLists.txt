# The library as a program sees it. The same tests run on the emulator and on a GPU.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(millpond_pool_tests ${sources})
target_link_libraries(millpond_pool_tests PRIVATE millpond_test_support)

# add_emulator_run(NAME [ENVIRONMENT VARIABLE=VALUE...] [CHOOSE PART...])
function(add_emulator_run name)
    cmake_parse_arguments(PARSE_ARGV 1 run "" "" "ENVIRONMENT;CHOOSE")
    add_test(NAME pool.${name} COMMAND millpond_pool_tests ${run_CHOOSE})
    list(APPEND run_ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator)
    set_tests_properties(pool.${name} PROPERTIES LABELS emulator ENVIRONMENT "${run_ENVIRONMENT}")
endfunction()

# These choose their own profile, so once is enough.
set(elsewhere -case_19 -sabotage)

add_emulator_run(default ENVIRONMENT MILLPOND_TEST_EXITS=200 CHOOSE -sabotage)
add_emulator_run(sabotage CHOOSE sabotage)
add_emulator_run(shareable ENVIRONMENT MILLPOND_SHAREABLE=1 CHOOSE ${elsewhere})
foreach(profile multi old cuda11 cuda12 novmm smallva tegra)
    add_emulator_run(${profile}
        ENVIRONMENT MILLPOND_EMULATOR_PROFILE=${profile} CHOOSE ${elsewhere})
endforeach()

add_test(NAME pool.gpu COMMAND millpond_pool_tests ${elsewhere})
add_test(NAME pool.gpu_shareable COMMAND millpond_pool_tests ${elsewhere})
set_tests_properties(pool.gpu_shareable PROPERTIES ENVIRONMENT MILLPOND_SHAREABLE=1)
# Some of them fill the device, or compare their accounts with the driver's.
set_tests_properties(pool.gpu pool.gpu_shareable PROPERTIES LABELS gpu RUN_SERIAL ON)
