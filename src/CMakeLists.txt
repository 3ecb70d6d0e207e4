# The library. Programs in this project that need its inner headers link millpond_inner.
file(GLOB sources CONFIGURE_DEPENDS
    os/*.c driver/*.c heap/*.c order/*.c pages/*.c host/*.c record/*.c check/*.c pool/*.c
    copy/*.c)
keep_this_platform(sources)
list(FILTER sources EXCLUDE REGEX "/os/[a-z]+_(command|dll)\\.c$")

add_library(millpond_objects OBJECT ${sources})
target_include_directories(millpond_objects PRIVATE ${PROJECT_SOURCE_DIR}/include .)
set_target_properties(millpond_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

include(${PROJECT_SOURCE_DIR}/cmake/Nvtx.cmake)

add_library(millpond SHARED $<TARGET_OBJECTS:millpond_objects>)
add_library(millpond_static STATIC $<TARGET_OBJECTS:millpond_objects>)
if(WIN32)
    include(${PROJECT_SOURCE_DIR}/cmake/Dll.cmake)
    set(system_libraries synchronization)
else()
    set_target_properties(millpond PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
    # A wheel cannot hold links, so there the file itself has the name that the loader asks for.
    if(NOT SKBUILD)
        set_target_properties(millpond PROPERTIES VERSION ${PROJECT_VERSION})
    endif()
    # The driver keeps pointers to our functions for as long as a captured graph lives.
    target_link_options(millpond PRIVATE LINKER:-z,nodelete LINKER:--no-undefined
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    set_target_properties(millpond PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    # By name, because a project whose only language is CUDA cannot find Threads::Threads.
    set(system_libraries pthread ${CMAKE_DL_LIBS})
endif()
# Under MSVC, millpond.lib is the import library.
if(NOT MSVC)
    set_target_properties(millpond_static PROPERTIES OUTPUT_NAME millpond)
endif()

foreach(library millpond millpond_static)
    target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${library} PRIVATE ${system_libraries})
    add_library(Millpond::${library} ALIAS ${library})
endforeach()

add_library(millpond_inner INTERFACE)
target_include_directories(millpond_inner INTERFACE .)
target_link_libraries(millpond_inner INTERFACE millpond_static)
