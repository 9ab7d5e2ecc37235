ferry_tests(policy_test ferry_policy)
