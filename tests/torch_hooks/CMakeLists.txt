# The hooks that PyTorch calls, without PyTorch. tests/python/gpu has them with it.
enable_language(CXX)
file(GLOB hooks CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/torch_hooks/*.cpp)
add_executable(torch_hooks_tests hooks.c catching.cpp ${hooks})
target_include_directories(torch_hooks_tests PRIVATE ${PROJECT_SOURCE_DIR}/python)
target_link_libraries(torch_hooks_tests PRIVATE millpond_test_support ${CMAKE_DL_LIBS})
set_target_properties(torch_hooks_tests PROPERTIES CXX_STANDARD 14)

foreach(profile default multi old)
    add_test(NAME torch_hooks.${profile} COMMAND torch_hooks_tests)
    set_tests_properties(torch_hooks.${profile} PROPERTIES LABELS emulator ENVIRONMENT
        "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator;MILLPOND_EMULATOR_PROFILE=${profile}")
endforeach()
