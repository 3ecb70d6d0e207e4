add_executable(first_block first_block.c)
target_link_libraries(first_block PRIVATE millpond)
# Windows seeks a DLL beside the program, so there it stays in bin.
if(NOT WIN32)
    set_target_properties(first_block PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

if(MILLPOND_TESTS AND NOT WIN32)
    add_test(NAME example.first_block COMMAND first_block)
    set_tests_properties(example.first_block PROPERTIES LABELS emulator
        ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/lib/millpond/emulator)
    add_test(NAME example.first_block.gpu COMMAND first_block)
    set_tests_properties(example.first_block.gpu PROPERTIES LABELS gpu)
endif()

option(MILLPOND_CUDA_EXAMPLES "Build the CUDA programs, if there is an nvcc" OFF)
if(MILLPOND_CUDA_EXAMPLES AND NOT MILLPOND_SANITIZE)
    find_program(MILLPOND_NVCC nvcc HINTS $ENV{CUDA_HOME} $ENV{CUDA_PATH}
        PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin DOC "The CUDA compiler")
    if(MILLPOND_NVCC)
        set(CMAKE_CUDA_COMPILER ${MILLPOND_NVCC} CACHE FILEPATH "The CUDA compiler")
        add_subdirectory(cuda)
    else()
        message(WARNING "The CUDA examples are left out: no nvcc is on PATH or in CUDA_HOME.")
    endif()
endif()
