# Warnings and sanitizers, for everything that this project compiles.
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_compile_options(
    "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wstrict-prototypes;-Wvla>")
if(MILLPOND_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>)
endif()
if(MILLPOND_SANITIZE)
    add_compile_options(
        "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${MILLPOND_SANITIZE};-fno-sanitize-recover=all>")
    add_link_options(-fsanitize=${MILLPOND_SANITIZE})
endif()
