# Two VMs that size and guard their heaps with oslimits. Copy this folder to start your own.

cmake_minimum_required(VERSION 3.18)
project(oslimits_examples LANGUAGES C CXX)

set(OSLIMITS_CHECKOUT "" CACHE PATH "Build oslimits from this source tree, not an installed one")
set(NODE_PREFIX "" CACHE PATH "Where libnode is installed. Without it, v8-vm is left out")

if(OSLIMITS_CHECKOUT)
  add_subdirectory("${OSLIMITS_CHECKOUT}" oslimits)
else()
  find_package(oslimits REQUIRED)
endif()

add_compile_options(-Wall -Wextra)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

add_subdirectory(lua)
if(NODE_PREFIX)
  add_subdirectory(v8)
endif()
