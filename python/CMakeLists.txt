# PyTorch's hooks must be native, and running out must throw. They need none of PyTorch's headers.
enable_language(CXX)
file(GLOB sources CONFIGURE_DEPENDS torch_hooks/*.cpp)
add_library(millpond_torch_objects OBJECT ${sources})
target_include_directories(millpond_torch_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_compile_options(millpond_torch_objects PRIVATE -Wall -Wextra -Wshadow -Wconversion)
set_target_properties(millpond_torch_objects PROPERTIES CXX_STANDARD 14
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_library(millpond_torch MODULE $<TARGET_OBJECTS:millpond_torch_objects>)
target_link_libraries(millpond_torch PRIVATE millpond Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(millpond_torch PROPERTIES INSTALL_RPATH $ORIGIN/..
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/millpond)
install(TARGETS millpond_torch LIBRARY DESTINATION lib/millpond)
