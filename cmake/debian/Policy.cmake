# Runs in the staged install, and gives two files the form that Debian asks for.
set(share $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share)
file(RENAME ${share}/doc/millpond/LICENSE ${share}/doc/millpond/copyright)

if(EXISTS ${share}/man/man1/millpond.1)
    execute_process(COMMAND gzip -9n ${share}/man/man1/millpond.1 RESULT_VARIABLE failure)
    if(failure)
        message(FATAL_ERROR "gzip could not compress the man page: ${failure}")
    endif()
endif()
