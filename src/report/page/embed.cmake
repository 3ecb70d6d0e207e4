# Joins the page's sources, and writes the text before and after its data as two C strings.
#
# Usage: cmake -DOUTPUT=FILE.c -P embed.cmake
cmake_minimum_required(VERSION 3.16)

set(styles theme.css layout.css parts.css)
# The scripts share one scope, and each uses only those before it.
set(scripts data.js view.js words.js elements.js list.js chart.js balance.js summary.js sites.js
    timeline.js map.js lanes.js lanes_input.js stalls.js notes.js main.js)

function(join result)
    set(joined "")
    foreach(name IN LISTS ARGN)
        file(READ ${CMAKE_CURRENT_LIST_DIR}/${name} text)
        string(APPEND joined "\n${text}")
    endforeach()
    set(${result} "${joined}" PARENT_SCOPE)
endfunction()

# The page's policy lets only the script and the style with these hashes run. It wants them in
# base 64, in which three hexadecimal digits make two characters.
function(hash result text)
    set(alphabet ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
    string(SHA256 digits "${text}")
    set(encoded "")
    foreach(at RANGE 0 63 3)
        string(SUBSTRING "${digits}00" ${at} 3 group)
        foreach(expression "0x${group} / 64" "0x${group} % 64")
            math(EXPR index "${expression}")
            string(SUBSTRING ${alphabet} ${index} 1 character)
            string(APPEND encoded ${character})
        endforeach()
    endforeach()
    string(SUBSTRING ${encoded} 0 43 encoded)
    set(${result} "sha256-${encoded}=" PARENT_SCOPE)
endfunction()

function(define_string result name text)
    file(WRITE ${OUTPUT}.part "${text}")
    file(READ ${OUTPUT}.part digits HEX)
    file(REMOVE ${OUTPUT}.part)
    string(REPEAT "." 24 line)
    string(REGEX REPLACE "(${line})" "\\1\n" digits "${digits}")
    # As characters, since MSVC takes no string of over 64 KiB.
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," digits "${digits}")
    set(${result} "const char ${name}[] = {\n${digits}0};\n" PARENT_SCOPE)
endfunction()

join(STYLE ${styles})
join(SCRIPT ${scripts})
string(PREPEND SCRIPT "\n'use strict';\n")
hash(STYLE_HASH "${STYLE}")
hash(SCRIPT_HASH "${SCRIPT}")

file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)
foreach(name STYLE_HASH SCRIPT_HASH STYLE SCRIPT)
    string(REPLACE "@${name}@" "${${name}}" page "${page}")
endforeach()
string(FIND "${page}" "@DATA@" at)
string(SUBSTRING "${page}" 0 ${at} head)
math(EXPR at "${at} + 6")
string(SUBSTRING "${page}" ${at} -1 tail)

define_string(head mp_html_head "${head}")
define_string(tail mp_html_tail "${tail}")
file(WRITE ${OUTPUT} "${head}${tail}")
