# Gathers the command's libraries in millpond_report_needs, or stops, naming all that is missing.
add_library(millpond_report_needs INTERFACE)

if(WIN32)
    find_path(MILLPOND_JANSSON_INCLUDE_DIR jansson.h)
    find_library(MILLPOND_JANSSON_LIBRARY jansson)
    if(NOT MILLPOND_JANSSON_INCLUDE_DIR OR NOT MILLPOND_JANSSON_LIBRARY)
        message(FATAL_ERROR "To build, the millpond command needs jansson. Name its folder in "
            "CMAKE_PREFIX_PATH, or add -DMILLPOND_COMMAND=OFF to build the library alone.")
    endif()
    target_include_directories(millpond_report_needs SYSTEM INTERFACE
        ${MILLPOND_JANSSON_INCLUDE_DIR})
    target_link_libraries(millpond_report_needs INTERFACE ${MILLPOND_JANSSON_LIBRARY})
    return()
endif()

include(CheckLibraryExists)
find_package(PkgConfig QUIET)

set(missing "")
foreach(module libdw libelf jansson)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(MILLPOND_${module} QUIET ${module})
    endif()
    if(NOT MILLPOND_${module}_FOUND)
        list(APPEND missing ${module})
    endif()
endforeach()
if(NOT PKG_CONFIG_FOUND)
    set(missing "pkg-config, through which it finds libdw, libelf and jansson")
endif()

check_library_exists(stdc++ __cxa_demangle "" MILLPOND_HAS_DEMANGLER)
if(NOT MILLPOND_HAS_DEMANGLER)
    list(APPEND missing libstdc++)
    # So that the next run looks again.
    unset(MILLPOND_HAS_DEMANGLER CACHE)
endif()

if(missing)
    list(JOIN missing ", " missing)
    message(FATAL_ERROR "To build, the millpond command needs ${missing}.\n"
        "  Debian, Ubuntu:  apt-get install g++ pkg-config libdw-dev libjansson-dev\n"
        "  Fedora, RHEL:    dnf install gcc-c++ pkgconf elfutils-devel jansson-devel\n"
        "The library needs none of them. To build without the command, add:\n"
        "  for CMake:       -DMILLPOND_COMMAND=OFF\n"
        "  for pip:         --config-settings=cmake.define.MILLPOND_COMMAND=OFF\n")
endif()

pkg_check_modules(REPORT REQUIRED IMPORTED_TARGET GLOBAL libdw libelf jansson)
target_link_libraries(millpond_report_needs INTERFACE PkgConfig::REPORT)
