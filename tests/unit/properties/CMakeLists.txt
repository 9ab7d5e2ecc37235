find_package(rapidcheck REQUIRED)
ferry_tests(property_test ferry_config ferry_policy rapidcheck)
