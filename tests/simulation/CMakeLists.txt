ferry_library(simulation ferry_core ferry_backends ferry_link)

add_executable(ferry_simulate main.cpp)
target_link_libraries(ferry_simulate PRIVATE ferry_simulation)
set_target_properties(ferry_simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
# In parts, since under the sanitizers each takes minutes.
foreach(first 1 101 201 301)
  add_test(NAME Simulation.SeedsKeepEveryPromise.From${first}
           COMMAND ferry_simulate --first ${first} --seeds 100 --threads 1)
endforeach()
# In the first four, a job is refused by a dispatch limit that the peer's own backlog keeps closed.
# In the next two, a job's recall frees a limit, and another job then plans for its room.
# In the last, jobs keep ending at a peer whose dispatch limit refuses the job.
foreach(seed 7010 8336 14740 26159 27424 64989 75252)
  add_test(NAME Simulation.NoJobBounces.Seed${seed} COMMAND ferry_simulate --first ${seed} --seeds 1)
endforeach()
