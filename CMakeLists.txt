cmake_minimum_required(VERSION 3.22)
project(topofile VERSION 1.0.0 LANGUAGES C CXX
        DESCRIPTION "Capture, compare and draw the hardware topology of Linux machines")

option(TOPOFILE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TOPOFILE_CAIRO "Write PNG and PDF, if Cairo is found" ON)
option(TOPOFILE_STATIC_CAPTURE "Build topofile-capture, which needs static C and C++ libraries" ${PROJECT_IS_TOP_LEVEL})
option(TOPOFILE_WERROR "Treat warnings as errors" OFF)
set(TOPOFILE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(libtopofile)
add_subdirectory(tools)
if(TOPOFILE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
