ferry_library(simulation ferry_core ferry_backends ferry_link)

add_executable(ferry_simulate main.cpp)
target_link_libraries(ferry_simulate PRIVATE ferry_simulation)
set_target_properties(ferry_simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
# In parts, since under the sanitizers each takes minutes.
foreach(first 1 101 201 301)
  add_test(NAME Simulation.SeedsKeepEveryPromise.From${first}
           COMMAND ferry_simulate --first ${first} --seeds 100 --threads 1)
endforeach()
