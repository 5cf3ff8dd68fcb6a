enable_language(CXX)
find_package(GTest)
require_package(GTest_FOUND googletest libgtest-dev "gtest-devel or gtest")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/testing/bin)

add_subdirectory(support)
foreach(folder backend check cli cluster core diagnosis emulator/tests faults gpu judge network report scripts support/tests telemetry trace)
    add_subdirectory(${folder})
endforeach()
