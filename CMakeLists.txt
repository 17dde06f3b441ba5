cmake_minimum_required(VERSION 3.18)
project(oslimits LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" oslimits_is_top_level)

# A VM needs only the library. So does a system that has no tool, or a build that could not run it.
if(oslimits_is_top_level AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING
   AND EXISTS "${PROJECT_SOURCE_DIR}/cli")
  set(part all)
else()
  set(part library)
endif()
string(COMPARE EQUAL ${part} all has_tool)
option(OSLIMITS_BUILD_TESTS "Build the C and C++ harnesses" ${has_tool})

include(cmake/CargoBuild.cmake)
include(cmake/Install.cmake)

if(OSLIMITS_BUILD_TESTS)
  enable_language(CXX)
  enable_testing()
  add_subdirectory(c-tests)
endif()
