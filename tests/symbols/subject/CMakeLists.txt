# A program that prints its own stacks, built in several ways, and stand-ins for what it calls.
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
    return()
endif()
enable_language(CXX)

# Only these flags decide what is inlined and what is known, whatever the kind of build.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
add_compile_options(-O1 -g0 -fno-optimize-sibling-calls)
add_link_options(LINKER:--build-id)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
foreach(kind RUNTIME LIBRARY ARCHIVE)
    set(CMAKE_${kind}_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_library(subject_driver SHARED driver.cpp)
set_target_properties(subject_driver PROPERTIES OUTPUT_NAME cuda-subject)
add_library(subject_runtime STATIC runtime.cpp)
target_link_libraries(subject_runtime PUBLIC subject_driver)
add_library(subject_framework SHARED framework.cpp)
set_target_properties(subject_framework PROPERTIES OUTPUT_NAME torch_subject)
target_link_libraries(subject_framework PRIVATE subject_driver)

foreach(name plain fixed named other)
    add_executable(subject_${name} program.cpp)
    target_link_libraries(subject_${name} PRIVATE subject_runtime subject_framework)
endforeach()
target_compile_options(subject_plain PRIVATE -g)
target_compile_options(subject_fixed PRIVATE -gdwarf-4)
target_link_options(subject_fixed PRIVATE -no-pie)
target_compile_options(subject_other PRIVATE -g)
target_link_options(subject_other PRIVATE LINKER:--build-id=none)

set(plain $<TARGET_FILE:subject_plain>)
add_custom_command(TARGET subject_plain POST_BUILD
    COMMAND ${CMAKE_OBJCOPY} --strip-all ${plain} subject_stripped
    COMMAND ${CMAKE_OBJCOPY} --only-keep-debug ${plain} subject_split.debug
    COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=subject_split.debug
            ${plain} subject_split
    COMMAND ${CMAKE_OBJCOPY} --strip-debug --wildcard --strip-symbol=libcudart_static_*
            ${plain} subject_nameless
    COMMAND ${CMAKE_COMMAND} -E copy ${plain} python3)
