cmake_minimum_required(VERSION 3.18)
project(oslimits LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" oslimits_is_top_level)
option(OSLIMITS_BUILD_TESTS "Build the C and C++ harnesses" ${oslimits_is_top_level})

include(cmake/CargoBuild.cmake)

if(OSLIMITS_BUILD_TESTS)
  enable_language(CXX)
  enable_testing()
  add_subdirectory(c-tests)
endif()
