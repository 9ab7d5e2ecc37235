ferry_tests(daemon_test ferry_daemon)
