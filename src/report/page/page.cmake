# Puts the page's HTML, CSS and JavaScript into the report's library.
file(GLOB page_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*)
set(embedded_page ${CMAKE_CURRENT_BINARY_DIR}/embedded_page.c)
add_custom_command(OUTPUT ${embedded_page}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded_page} -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    DEPENDS ${page_sources}
    COMMENT "Embedding the report's page"
    VERBATIM)
target_sources(millpond_report PRIVATE ${embedded_page})
