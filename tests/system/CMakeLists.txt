ferry_tests(system_test ferry_test_support ferry_commands ferry_link)
add_dependencies(system_test ferry ferryd ferry-runner)
