# Builds the libraries with Cargo, and defines oslimits::shared and oslimits::static.

find_program(OSLIMITS_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
set(OSLIMITS_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds oslimits")
set(OSLIMITS_RUST_TARGET "" CACHE STRING "Rust's name for the target, such as aarch64-unknown-linux-gnu")

if(NOT OSLIMITS_CARGO)
  message(FATAL_ERROR "Building oslimits needs Rust, and cargo was not found. Set OSLIMITS_CARGO to "
    "its path, or install a package of oslimits and use find_package(oslimits).")
endif()
if(CMAKE_CROSSCOMPILING AND NOT OSLIMITS_RUST_TARGET)
  message(FATAL_ERROR "To cross-compile oslimits, set OSLIMITS_RUST_TARGET to Rust's name for the "
    "target, such as aarch64-unknown-linux-gnu.")
endif()

# Make the directory absolute. Cargo runs in the source tree, and would put a relative one there.
get_filename_component(target_dir "${OSLIMITS_CARGO_TARGET_DIR}" ABSOLUTE BASE_DIR "${CMAKE_BINARY_DIR}")
get_filename_component(OSLIMITS_ARTEFACTS "${target_dir}/${OSLIMITS_RUST_TARGET}/release" ABSOLUTE)

set(cargo_arguments build --release --locked --target-dir "${target_dir}")
# The harnesses need the tool.
if(NOT has_tool AND NOT OSLIMITS_BUILD_TESTS)
  list(APPEND cargo_arguments --package oslimits-capi)
endif()
if(OSLIMITS_RUST_TARGET)
  list(APPEND cargo_arguments --target ${OSLIMITS_RUST_TARGET})
  if(NOT MSVC)
    list(APPEND cargo_arguments --config "target.${OSLIMITS_RUST_TARGET}.linker='${CMAKE_C_COMPILER}'")
  endif()
endif()

# The names that Cargo gives its files.
set(static_file "${OSLIMITS_ARTEFACTS}/liboslimits.a")
set(shared_file "${OSLIMITS_ARTEFACTS}/liboslimits${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(import_file "")
set(soname "")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(soname liboslimits.so.0)
elseif(APPLE)
  set(soname @rpath/liboslimits.dylib)
endif()
if(WIN32)
  set(shared_file "${OSLIMITS_ARTEFACTS}/oslimits.dll")
  set(import_file "${OSLIMITS_ARTEFACTS}/liboslimits.dll.a")
endif()
if(MSVC)
  set(static_file "${OSLIMITS_ARTEFACTS}/oslimits.lib")
  set(import_file "${OSLIMITS_ARTEFACTS}/oslimits.dll.lib")
endif()

# Cargo knows what is out of date, so the target always runs it.
add_custom_target(oslimits_cargo ALL
  COMMAND "${OSLIMITS_CARGO}" ${cargo_arguments}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  BYPRODUCTS "${shared_file}" "${static_file}" ${import_file}
  USES_TERMINAL VERBATIM)

add_library(oslimits::shared SHARED IMPORTED GLOBAL)
add_library(oslimits::static STATIC IMPORTED GLOBAL)
add_dependencies(oslimits::shared oslimits_cargo)
add_dependencies(oslimits::static oslimits_cargo)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(seal "${PROJECT_SOURCE_DIR}/packaging/seal-archive")
  set(sealed_file "${PROJECT_BINARY_DIR}/liboslimits.a")
  separate_arguments(flags UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS}")
  if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
    list(APPEND flags "${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET}")
  endif()
  add_custom_command(OUTPUT "${sealed_file}"
    COMMAND "${CMAKE_COMMAND}" -E env "LD=${CMAKE_LINKER}" "NM=${CMAKE_NM}" "OBJCOPY=${CMAKE_OBJCOPY}" "AR=${CMAKE_AR}"
            sh "${seal}" "${static_file}" "${sealed_file}" "${CMAKE_C_COMPILER}" ${flags}
    DEPENDS oslimits_cargo "${static_file}" "${seal}"
    VERBATIM)
  add_custom_target(oslimits_seal ALL DEPENDS "${sealed_file}")
  add_dependencies(oslimits::static oslimits_seal)
  set(static_file "${sealed_file}")
endif()

if(soname)
  set_target_properties(oslimits::shared PROPERTIES IMPORTED_SONAME ${soname})
else()
  set_target_properties(oslimits::shared PROPERTIES IMPORTED_NO_SONAME TRUE)
endif()

set_target_properties(oslimits::shared PROPERTIES
  IMPORTED_LOCATION "${shared_file}" IMPORTED_IMPLIB "${import_file}")
set_target_properties(oslimits::static PROPERTIES IMPORTED_LOCATION "${static_file}")
set_target_properties(oslimits::shared oslimits::static PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include")
