ferry_tests(syntax_test ferry_syntax)
