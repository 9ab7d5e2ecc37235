ferry_library(simulation ferry_core)

add_executable(ferry_simulate main.cpp)
target_link_libraries(ferry_simulate PRIVATE ferry_simulation)
set_target_properties(ferry_simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_test(NAME Simulation.HundredsOfSeedsKeepEveryPromise COMMAND ferry_simulate --seeds 400 --threads 1)
