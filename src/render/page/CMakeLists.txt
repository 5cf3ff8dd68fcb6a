# The scripts share one scope, in this order.
set(page_scripts figures.js elements.js charts.js heat_map.js hpcg.js ranks.js health.js network.js links.js
    history.js study.js page.js)
set(page_parts ${CMAKE_CURRENT_BINARY_DIR}/generated/page_parts.h)
add_custom_command(OUTPUT ${page_parts}
    COMMAND ${CMAKE_COMMAND} "-DSCRIPTS=${page_scripts}" -DHEADER=${page_parts} -P Embed.cmake
    DEPENDS Embed.cmake page.html page.css ${page_scripts}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
add_custom_target(page_parts DEPENDS ${page_parts})
add_dependencies(rochpcg_core page_parts)
target_sources(rochpcg_core PRIVATE page.c)
set_source_files_properties(page.c TARGET_DIRECTORY rochpcg_core
    PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
