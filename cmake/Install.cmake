# What `cmake --install` does.

# As the top-level project we default to lib, like `make install`. Inside a VM's build we use the VM's choice.
if(oslimits_is_top_level AND NOT DEFINED CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where the libraries are installed")
endif()
include(GNUInstallDirs)
set(libdir "${CMAKE_INSTALL_LIBDIR}")

# On Linux, run the same script as `make install`, so that both install the same files.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  install(CODE "
    set(oslimits_source [==[${PROJECT_SOURCE_DIR}]==])
    set(oslimits_manifest [==[${PROJECT_BINARY_DIR}/installed-files]==])
    set(oslimits_command [==[LIBDIR=${libdir}]==] [==[AR=${CMAKE_AR}]==]
      bash packaging/install ${part} [==[${OSLIMITS_ARTEFACTS}]==] [==[${static_file}]==])")
  install(SCRIPT "${CMAKE_CURRENT_LIST_DIR}/RunInstaller.cmake")
  return()
endif()

# Elsewhere there is no such script, and only the library to install.
install(DIRECTORY include/ DESTINATION include)
install(FILES LICENSE-APACHE LICENSE-MIT THIRD-PARTY-NOTICES DESTINATION share/doc/oslimits)
install(FILES "${static_file}" ${import_file} DESTINATION "${libdir}")
if(WIN32)
  install(PROGRAMS "${shared_file}" DESTINATION bin)
else()
  install(FILES "${shared_file}" DESTINATION "${libdir}")
endif()

# The values for the templates.
file(READ Cargo.toml manifest)
string(REGEX MATCH "\\[workspace.package\\][\r\n]+version = \"([^\"]*)\"" _ "${manifest}")
set(VERSION "${CMAKE_MATCH_1}")
set(POINTER_SIZE ${CMAKE_SIZEOF_VOID_P})
set(SONAME "${soname}")
get_filename_component(SHARED "${shared_file}" NAME)
get_filename_component(STATIC "${static_file}" NAME)
get_filename_component(IMPORT "${import_file}" NAME)
if(IS_ABSOLUTE "${libdir}")
  set(TO_PREFIX "${CMAKE_INSTALL_PREFIX}")
  set(PC_PREFIX "${CMAKE_INSTALL_PREFIX}")
  set(PC_LIBDIR "${libdir}")
else()
  file(RELATIVE_PATH TO_PREFIX "${PROJECT_BINARY_DIR}/${libdir}" "${PROJECT_BINARY_DIR}")
  set(PC_PREFIX "\${pcfiledir}/../${TO_PREFIX}")
  set(PC_LIBDIR "\${prefix}/${libdir}")
endif()

function(oslimits_install_filled template directory)
  get_filename_component(name "${template}" NAME_WLE)
  configure_file("${template}" "filled/${name}" @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/filled/${name}" DESTINATION "${libdir}/${directory}")
endfunction()
oslimits_install_filled(packaging/oslimits.pc.in pkgconfig)
oslimits_install_filled(cmake/oslimitsConfig.cmake.in cmake/oslimits)
oslimits_install_filled(cmake/oslimitsConfigVersion.cmake.in cmake/oslimits)
