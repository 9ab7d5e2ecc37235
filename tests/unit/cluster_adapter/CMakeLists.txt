ferry_tests(cluster_adapter_tests ferry_runner ferry_test_support)
target_compile_definitions(cluster_adapter_tests PRIVATE FERRY_RUNNER="$<TARGET_FILE:ferry-runner>")
add_dependencies(cluster_adapter_tests ferry-runner)
