# C and C++ harnesses, each built against both libraries as a user would build them.

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

# The harnesses run in this container: 512 MiB with 96 MiB used, and 2 of 8 CPUs.
set(layout "${PROJECT_SOURCE_DIR}/tests/layouts/docker-v2-private-namespace.case")
set(container "${CMAKE_CURRENT_BINARY_DIR}/container")
add_custom_target(container ALL
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${container}"
  COMMAND "${OSLIMITS_ARTEFACTS}/oslimits" unpack "${layout}" "${container}"
  VERBATIM)
add_dependencies(container oslimits_cargo)

function(add_container_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "OSLIMITS_ROOT=${container}")
endfunction()

function(add_vm_test name kind expected_output)
  add_container_test(vm-${name}-${kind} vm-${kind} ${ARGN})
  set_tests_properties(vm-${name}-${kind} PROPERTIES PASS_REGULAR_EXPRESSION "${expected_output}")
endfunction()

set(valgrind valgrind --quiet --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=all)

# Every *_test.c and *_test.cpp is a harness.
file(GLOB harnesses CONFIGURE_DEPENDS *_test.c *_test.cpp)

foreach(kind shared static)
  foreach(source IN LISTS harnesses)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name}-${kind} "${source}")
    target_link_libraries(${name}-${kind} PRIVATE oslimits::${kind})
    add_container_test(${name}-${kind} ${name}-${kind})
    add_container_test(${name}-${kind}-valgrind ${valgrind} $<TARGET_FILE:${name}-${kind}>)
  endforeach()

  add_executable(vm-${kind} vm/main.cpp vm/os.cpp)
  target_link_libraries(vm-${kind} PRIVATE oslimits::${kind})
  add_container_test(vm-${kind}-valgrind ${valgrind} $<TARGET_FILE:vm-${kind}>)
  add_vm_test(in-container ${kind} "memory: +512 MiB.*memory: +416 MiB.*processors: +2\n")
  add_vm_test(overridden ${kind} "memory: +15901 MiB.*processors: +5\n"
    -Xss1m -XX:-UseContainerSupport -XX:ActiveProcessorCount=5 Main)
  add_vm_test(bad-option ${kind} "^vm: bad option '-XX:ActiveProcessorCount=many'"
    -XX:ActiveProcessorCount=many)
endforeach()
