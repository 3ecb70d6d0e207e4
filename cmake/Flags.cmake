# Warnings and sanitizers, for everything that this project compiles.
if(MSVC)
    add_compile_definitions(_CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS)
    add_compile_options("$<$<COMPILE_LANGUAGE:C>:/W3;/utf-8>"
        $<$<COMPILE_LANG_AND_ID:C,MSVC>:/experimental:c11atomics>)
    set(warnings_are_errors /WX)
else()
    add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
    add_compile_options(
        "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wstrict-prototypes;-Wvla>")
    set(warnings_are_errors -Werror)
endif()
if(MINGW)
    # Nothing may need MinGW's own DLLs.
    add_link_options(-static)
endif()
if(MILLPOND_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:${warnings_are_errors}>)
endif()
if(MILLPOND_SANITIZE)
    add_compile_options(
        "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${MILLPOND_SANITIZE};-fno-sanitize-recover=all>")
    add_link_options(-fsanitize=${MILLPOND_SANITIZE})
endif()
