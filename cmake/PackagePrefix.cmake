# Read by cpack for each kind of package. Scripts expect hpcg.dat beside the program, which /usr/bin is no place for.
if(CPACK_GENERATOR STREQUAL "DEB")
    set(CPACK_PACKAGING_INSTALL_PREFIX /opt/rochpcg)
endif()
