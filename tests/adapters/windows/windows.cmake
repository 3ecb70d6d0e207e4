# What the adapters' tests need with MinGW, and what they test only there.
set(here ${CMAKE_CURRENT_LIST_DIR})

# The C compiler may be the variant without POSIX threads, and its folder has another libstdc++.
set(CMAKE_C_IMPLICIT_LINK_DIRECTORIES "")

if(TARGET adapters_opencv)
    target_sources(adapters_opencv PRIVATE
        ${here}/across_dlls.cpp ${here}/opencv_after_macros.cpp ${here}/opencv_core_stand_in.cpp)

    # The DLL takes OpenCV and the pool from the program, as it would from their own DLLs.
    set_target_properties(adapters_opencv PROPERTIES ENABLE_EXPORTS ON)
    target_link_options(adapters_opencv PRIVATE
        LINKER:--export-all-symbols,--exclude-libs=libgcc_eh.a:libwinpthread.a:libpthread.a)
    add_library(adapters_plugin MODULE ${here}/plugin.cpp)
    set_target_properties(adapters_plugin PROPERTIES
        CXX_STANDARD 11 PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_include_directories(adapters_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(adapters_plugin PRIVATE adapters_opencv adapted_opencv)

    # Compiled, and never linked.
    add_library(adapters_opencv_pinned OBJECT opencv_pinned.cpp)
    set_target_properties(adapters_opencv_pinned PROPERTIES CXX_STANDARD 11)
    target_link_libraries(adapters_opencv_pinned PRIVATE millpond_test_support adapted_opencv)
endif()

foreach(program adapters_cccl adapters_rmm)
    if(TARGET ${program})
        target_sources(${program} PRIVATE ${here}/cccl_after_macros.cpp)
        target_compile_options(${program} PRIVATE "SHELL:-include ${here}/cccl_on_mingw.hpp")
    endif()
endforeach()

if(TARGET adapters_rmm)
    # Its CCCL turns a function's address into a void * without a cast, which only MSVC allows.
    target_compile_options(adapters_rmm PRIVATE -fpermissive)
    # Windows has no run path.
    file(COPY ${MILLPOND_CUDA_RUNTIME} DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
endif()
