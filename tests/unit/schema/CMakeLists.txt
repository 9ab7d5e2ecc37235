ferry_tests(schema_test ferry_schema)
add_test(NAME SchemaGenerator COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_generate.py)
