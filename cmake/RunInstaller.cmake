# Runs packaging/install when CMake installs, as only then are --prefix and DESTDIR known.

# The script runs in the source tree, so relative paths are resolved here.
# CMake turns the prefix / into an empty string, hence the added slash.
get_filename_component(oslimits_prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
set(oslimits_destdir "$ENV{DESTDIR}")
if(oslimits_destdir)
  get_filename_component(oslimits_destdir "${oslimits_destdir}" ABSOLUTE)
endif()

execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env "PREFIX=${oslimits_prefix}" "DESTDIR=${oslimits_destdir}"
          ${oslimits_command} "${oslimits_manifest}"
  WORKING_DIRECTORY "${oslimits_source}"
  RESULT_VARIABLE oslimits_status)
if(NOT oslimits_status EQUAL 0)
  message(FATAL_ERROR "oslimits was not installed")
endif()

file(STRINGS "${oslimits_manifest}" oslimits_files ENCODING UTF-8)
file(REMOVE "${oslimits_manifest}")
list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${oslimits_files})
