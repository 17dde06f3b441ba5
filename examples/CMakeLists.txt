# Three VMs that guard their heaps with oslimits. Copy this folder to start your own.

cmake_minimum_required(VERSION 3.18)
project(oslimits_examples LANGUAGES C CXX)

set(NODE_PREFIX "" CACHE PATH "Where libnode is installed. Without it, v8-vm is left out")

find_package(oslimits REQUIRED)

add_compile_options(-Wall -Wextra)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

add_subdirectory(boehm)
add_subdirectory(lua)
if(NODE_PREFIX)
  add_subdirectory(v8)
endif()
