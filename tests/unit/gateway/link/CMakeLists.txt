ferry_tests(link_test ferry_link)
