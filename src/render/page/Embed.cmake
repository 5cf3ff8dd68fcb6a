# Puts page.css and SCRIPTS into page.html, and writes HEADER with the bytes before and after @result@.
cmake_minimum_required(VERSION 3.21)

function(define_bytes name text)
    string(HEX "${text}" bytes)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    file(APPEND "${HEADER}" "static const unsigned char ${name}[] = {${bytes}};\n")
endfunction()

file(READ page.html page)
file(READ page.css style)
foreach(file ${SCRIPTS})
    file(READ ${file} text)
    string(APPEND script "${text}")
endforeach()
string(REPLACE "@style@" "${style}" page "${page}")
string(REPLACE "@script@" "${script}" page "${page}")
string(REGEX MATCH "^(.*)@result@(.*)$" page "${page}")
set(head "${CMAKE_MATCH_1}")
set(tail "${CMAKE_MATCH_2}")

file(WRITE "${HEADER}" "")
define_bytes(page_head "${head}")
define_bytes(page_tail "${tail}")
