# Builds the libraries with Cargo, and defines oslimits::shared and oslimits::static.

find_program(OSLIMITS_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" REQUIRED)
set(OSLIMITS_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds oslimits")
set(OSLIMITS_ARTEFACTS "${OSLIMITS_CARGO_TARGET_DIR}/release")

set(oslimits_shared_file "${OSLIMITS_ARTEFACTS}/liboslimits${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(oslimits_static_file "${OSLIMITS_ARTEFACTS}/liboslimits.a")

# The harnesses need the tool too. A VM needs only the libraries.
if(NOT OSLIMITS_BUILD_TESTS)
  set(oslimits_packages --package oslimits-capi)
endif()

# Cargo knows what is out of date, so the target always runs it.
add_custom_target(oslimits_cargo ALL
  COMMAND "${OSLIMITS_CARGO}" build --release --locked ${oslimits_packages}
          --target-dir "${OSLIMITS_CARGO_TARGET_DIR}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  BYPRODUCTS "${oslimits_shared_file}" "${oslimits_static_file}"
  USES_TERMINAL VERBATIM)

foreach(kind shared static)
  string(TOUPPER ${kind} type)
  add_library(oslimits::${kind} ${type} IMPORTED GLOBAL)
  set_target_properties(oslimits::${kind} PROPERTIES
    IMPORTED_LOCATION "${oslimits_${kind}_file}"
    INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include")
  add_dependencies(oslimits::${kind} oslimits_cargo)
endforeach()
set_target_properties(oslimits::shared PROPERTIES IMPORTED_SONAME liboslimits.so.0)
