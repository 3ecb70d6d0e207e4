# An install has the shape of the build folder, and can be moved. The command finds the emulator
# by its place, so the folder is `lib` on every distribution, never lib64 or lib/<triplet>.
include(CMakePackageConfigHelpers)

# A wheel cannot hold links, and all that is in a Python process must share one copy of the pool.
if(SKBUILD)
    set(libraries millpond)
    set(links NAMELINK_SKIP)
else()
    set(libraries millpond millpond_static)
    set(links "")
endif()

install(TARGETS ${libraries} EXPORT Millpond
    RUNTIME DESTINATION bin LIBRARY DESTINATION lib ${links}
    ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/ DESTINATION include)
if(MILLPOND_COMMAND)
    install(TARGETS millpond_cli RUNTIME DESTINATION bin)
endif()

# Both have the driver's name, so each has a folder where the loader never looks by itself.
foreach(driver emulator dropin)
    if(TARGET millpond_${driver})
        install(TARGETS millpond_${driver} RUNTIME DESTINATION lib/millpond/${driver}
            LIBRARY DESTINATION lib/millpond/${driver} ${links})
    endif()
endforeach()

# The targets depend on no other package, so their file is the whole of the package's.
install(EXPORT Millpond NAMESPACE Millpond:: FILE MillpondConfig.cmake
    DESTINATION lib/cmake/Millpond)
write_basic_package_version_file(MillpondConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/MillpondConfigVersion.cmake DESTINATION lib/cmake/Millpond)

# Neither pkg-config nor man looks inside a Python package.
if(NOT SKBUILD)
    install(FILES LICENSE README.md DESTINATION share/doc/millpond)
    install(DIRECTORY docs DESTINATION share/doc/millpond)
endif()
if(NOT SKBUILD AND NOT WIN32)
    configure_file(cmake/millpond.pc.in millpond.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/millpond.pc DESTINATION lib/pkgconfig)
    if(MILLPOND_COMMAND)
        configure_file(man/millpond.1.in millpond.1 @ONLY)
        install(FILES ${PROJECT_BINARY_DIR}/millpond.1 DESTINATION share/man/man1)
    endif()
endif()
