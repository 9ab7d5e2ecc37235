ferry_tests(api_test ferry_web)
