# Host memory and copies as a program sees them. The same tests run on the emulator and on a GPU.
file(GLOB sources CONFIGURE_DEPENDS *.c)
if(WIN32)
    # It is about control groups.
    list(FILTER sources EXCLUDE REGEX "/quota\\.c$")
endif()
add_executable(millpond_host_tests ${sources})
target_link_libraries(millpond_host_tests PRIVATE millpond_test_support)

# These choose their own profile, or need none, so once is enough.
set(elsewhere -case_21 -profile_ -quota_)

foreach(profile default multi old cuda12 tegra orin drive)
    if(profile STREQUAL default)
        add_test(NAME host.${profile} COMMAND millpond_host_tests)
    else()
        add_test(NAME host.${profile} COMMAND millpond_host_tests ${elsewhere})
    endif()
    set(environment
        LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator
        MILLPOND_EMULATOR_PROFILE=${profile})
    set_tests_properties(host.${profile} PROPERTIES LABELS emulator ENVIRONMENT "${environment}")
endforeach()

add_test(NAME host.gpu COMMAND millpond_host_tests ${elsewhere})
set_tests_properties(host.gpu PROPERTIES LABELS gpu RUN_SERIAL ON)
