# Builds as a part of topofile's tests, and alone against an installed topofile:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.22)
project(topofile_examples LANGUAGES C CXX)

if(NOT TARGET topofile::topofile)
  find_package(topofile 1 REQUIRED)
endif()

add_executable(nearest_nic nearest_nic.c)
set_target_properties(nearest_nic PROPERTIES C_STANDARD 99)
target_link_libraries(nearest_nic PRIVATE topofile::topofile)

add_executable(plan_job plan_job.cpp)
target_link_libraries(plan_job PRIVATE topofile::topofile)
