find_package(GTest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Optimising the tests would double the time to build them.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC topofile_core fmt::fmt GTest::gmock GTest::gtest_main)
target_precompile_headers(test_support PRIVATE ${TOPOFILE_PRECOMPILED} <random> <gmock/gmock.h> <gtest/gtest.h>)
set_source_files_properties(support/paths.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# One program for each folder of *_test.cpp files.
foreach(module base model format capture reports diff check render locality api cli fuzz)
  file(GLOB sources CONFIGURE_DEPENDS ${module}/*.cpp)
  if(sources)
    add_executable(${module}_tests ${sources})
    target_link_libraries(${module}_tests PRIVATE test_support)
    target_precompile_headers(${module}_tests REUSE_FROM test_support)
    set_target_properties(${module}_tests PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${module}_tests PRIVATE -fPIC)
    add_test(NAME ${module} COMMAND ${module}_tests --gtest_brief=1)
  endif()
endforeach()

add_subdirectory(../examples examples)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME docs COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/docs/run_examples.py ${PROJECT_BINARY_DIR}/bin)
add_test(NAME nccl_rules COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/format/nccl_rules.py
  ${PROJECT_BINARY_DIR}/bin/topofile ${PROJECT_SOURCE_DIR}/fixtures)
add_test(NAME interface COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/interface/check ${PROJECT_BINARY_DIR})
