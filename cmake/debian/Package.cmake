# The .deb that `cpack` makes.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME millpond)
set(CPACK_PACKAGE_CONTACT "The Millpond authors <millpond@maintainer.invalid>"
    CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CUDA memory manager")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Stream-ordered pools for device and host memory, with their headers, and a
command that speeds up and explains the allocations of unmodified programs.
It opens NVIDIA's driver at run time, and has an emulator for machines
without a GPU.")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")

# Whatever the umask of whoever packs it.
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# CPack's own shlibs file would offer this package to every program that needs libcuda.so.1.
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/shlibs)
file(WRITE ${CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA}
    "libmillpond ${PROJECT_VERSION_MAJOR} millpond (>= ${PROJECT_VERSION})\n")

# The package is an ordinary install, and then a component that no other install has.
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/Policy.cmake COMPONENT debian EXCLUDE_FROM_ALL)
set(CPACK_INSTALL_CMAKE_PROJECTS
    ${PROJECT_BINARY_DIR} Millpond ALL / ${PROJECT_BINARY_DIR} Millpond debian /)

include(CPack)
