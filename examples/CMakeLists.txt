# Builds as a part of topofile's tests, and alone against an installed topofile:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.22)
project(topofile_examples LANGUAGES C CXX)

if(NOT TARGET topofile::topofile)
  find_package(topofile 1 REQUIRED)
endif()

foreach(example nearest_nic inventory)
  add_executable(${example} ${example}.c)
  set_target_properties(${example} PROPERTIES C_STANDARD 99)
  target_link_libraries(${example} PRIVATE topofile::topofile)
endforeach()

add_executable(plan_job plan_job.cpp)
target_link_libraries(plan_job PRIVATE topofile::topofile)
