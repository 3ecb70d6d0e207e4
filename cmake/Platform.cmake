# Drops from a list of sources those whose names start with another platform's.
function(keep_this_platform list)
    if(WIN32)
        list(FILTER ${list} EXCLUDE REGEX "(^|/)(linux|posix)[a-z_]*\\.c$")
    else()
        list(FILTER ${list} EXCLUDE REGEX "(^|/)windows[a-z_]*\\.c$")
    endif()
    set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# Holds a target of a MinGW build to ISO C, since MSVC has none of GCC's extensions.
function(forbid_extensions)
    if(MINGW)
        foreach(target IN LISTS ARGN)
            target_compile_options(${target} PRIVATE -Wpedantic -U_GNU_SOURCE)
        endforeach()
    endif()
endfunction()
