enable_language(CXX)
find_package(GTest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/testing/bin)

add_subdirectory(support)
foreach(folder backend cli core gpu report)
    add_subdirectory(${folder})
endforeach()
