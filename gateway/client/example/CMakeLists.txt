# A project of its own, built against the installed package.
cmake_minimum_required(VERSION 3.25)
project(FollowJob LANGUAGES CXX)

find_package(Ferry 0.1 REQUIRED)

add_executable(follow_job follow_job.cpp)
target_link_libraries(follow_job PRIVATE Ferry::client)
