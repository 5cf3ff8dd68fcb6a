# What is installed beside the program, and the .deb and .tar.gz that cpack makes of it all.
set(man_page ${PROJECT_BINARY_DIR}/rochpcg.1)
add_custom_command(OUTPUT ${man_page}
    COMMAND ${CMAKE_COMMAND} "-DPROGRAM=${CMAKE_CROSSCOMPILING_EMULATOR};$<TARGET_FILE:rochpcg>"
        -DTEMPLATE=${PROJECT_SOURCE_DIR}/docs/rochpcg.1.in
        -DPAGE=${man_page} -DVERSION=${PROJECT_VERSION} -DDOCDIR=${CMAKE_INSTALL_DOCDIR}
        -P ${CMAKE_CURRENT_LIST_DIR}/ManPage.cmake
    DEPENDS rochpcg docs/rochpcg.1.in ${CMAKE_CURRENT_LIST_DIR}/ManPage.cmake
    VERBATIM)
add_custom_target(man_page ALL DEPENDS ${man_page})

install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES hpcg.dat TYPE BIN)
install(FILES LICENSE TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN *.in EXCLUDE)
# The manual links to these.
install(FILES deps/packages.txt deps/sources.txt DESTINATION ${CMAKE_INSTALL_DOCDIR}/deps)
install(FILES packaging/apptainer.def DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging)
install(FILES testing/data/made-up-report.txt testing/data/result-format-1.json
    DESTINATION ${CMAKE_INSTALL_DOCDIR}/testing/data)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The rochpcg authors")
set(CPACK_PACKAGE_VENDOR ${CPACK_PACKAGE_CONTACT})
set(CPACK_PACKAGE_FILE_NAME rochpcg-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "Rates a machine by HPCG 3.1, and names the ranks and links that hold it back.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackagePrefix.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
