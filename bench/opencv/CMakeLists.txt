# Programs for the user's own OpenCV with CUDA, which this project never builds or looks for.
include(${PROJECT_SOURCE_DIR}/cmake/CudaToolkit.cmake)
enable_language(CXX)
find_package(OpenCV 3.2 REQUIRED COMPONENTS core cudaarithm cudawarping)
if(NOT MILLPOND_CUDA_INCLUDE_DIR OR NOT MILLPOND_CUDA_RUNTIME)
    message(FATAL_ERROR "The OpenCV benchmark needs the CUDA toolkit; set CUDA_HOME")
endif()

foreach(name pipeline check)
    add_executable(opencv_${name} ${name}.cpp)
    set_target_properties(opencv_${name} PROPERTIES
        CXX_STANDARD 17 RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    # The plan of a frame is that of examples/cuda/pipeline.
    target_include_directories(opencv_${name} SYSTEM PRIVATE
        ${PROJECT_SOURCE_DIR}/examples/cuda ${MILLPOND_CUDA_INCLUDE_DIR} ${OpenCV_INCLUDE_DIRS})
    target_link_libraries(opencv_${name} PRIVATE
        millpond ${OpenCV_LIBS} ${MILLPOND_CUDA_RUNTIME} Threads::Threads)
endforeach()
