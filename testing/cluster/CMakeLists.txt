# For any suite: target_link_libraries(NAME PRIVATE test_cluster)
add_library(test_cluster STATIC cluster.cpp)
target_link_libraries(test_cluster PUBLIC test_support)
target_precompile_headers(test_cluster REUSE_FROM test_support)
set_source_files_properties(cluster.cpp PROPERTIES COMPILE_DEFINITIONS
    "CLUSTER_SCRIPT=\"${CMAKE_CURRENT_SOURCE_DIR}/cluster.sh\";CLUSTER_MPIEXEC=\"${MPIEXEC_EXECUTABLE}\"")

add_suite(cluster_test SOURCES cluster_test.cpp)
target_link_libraries(cluster_test PRIVATE test_cluster)
