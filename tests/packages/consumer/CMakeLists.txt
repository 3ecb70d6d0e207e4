# A user's project. It takes Millpond from REPOSITORY if that is set, and else from an install.
cmake_minimum_required(VERSION 3.16)
project(Consumer LANGUAGES C)

if(REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(Millpond GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
    FetchContent_MakeAvailable(Millpond)
else()
    find_package(Millpond ${WANTED_VERSION} REQUIRED)
endif()

foreach(library millpond millpond_static)
    add_executable(with_${library} ${PROGRAM})
    target_link_libraries(with_${library} PRIVATE Millpond::${library})
endforeach()
install(TARGETS with_millpond_static RUNTIME DESTINATION bin)
