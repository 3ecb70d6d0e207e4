# millpond-bench times Millpond beside its peers on a GPU, and millpond-bench-copies its copies and
# host pool beside the driver. millpond-scaling serves scaling.sh.
add_subdirectory(allocators)
if(OpenCV_DIR)
    add_subdirectory(opencv)
endif()

# The harness has its own copy of the driver table, so the pool under test is the shared library.
add_library(millpond_bench_support STATIC device.c options.c workload.c
    ../src/driver/driver.c ../src/os/error.c ../src/os/posix.c)
set_target_properties(millpond_bench_support PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(millpond_bench_support PUBLIC ../include ../src)
# Under its own name, this copy's error text would hide the library's.
target_compile_definitions(millpond_bench_support PRIVATE millpond_last_error=bench_last_error)
target_link_libraries(millpond_bench_support PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

add_executable(millpond-bench churn.c handoff.c main.c measure.c roster.c tables.c)
target_link_libraries(millpond-bench PRIVATE millpond_bench_support)

add_executable(millpond-bench-copies copies/main.c copies/allocate.c copies/copy.c copies/floor.c
    copies/harness.c copies/tables.c ../src/copy/crew.c ../src/os/linux_processors.c
    ../src/os/lock.c ../src/os/size.c ../src/os/streaming.c)
target_include_directories(millpond-bench-copies PRIVATE .)
target_link_libraries(millpond-bench-copies PRIVATE millpond_bench_support millpond)

add_executable(millpond-scaling scaling.c)
target_link_libraries(millpond-scaling PRIVATE millpond_bench_support millpond)

# It writes large recordings on which to time `millpond report`.
add_executable(millpond-bench-recording recording.c ../tests/support/builder.c)
target_include_directories(millpond-bench-recording PRIVATE ../src ../tests)

set_target_properties(millpond-bench millpond-bench-copies millpond-scaling millpond-bench-recording
    PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
