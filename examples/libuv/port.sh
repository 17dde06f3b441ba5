# shellcheck shell=bash
# libuv on oslimits, as edits for examples/edit. The rules are those of libuv 1.52.
#
# It uses the parts of an answer, because the three queries alone would miss memory.high, the rlimits and
# a pinned thread, and would round a quota up. libuv's total and free memory describe the machine.

in_file CMakeLists.txt
before 'if(CMAKE_SYSTEM_NAME STREQUAL "NetBSD")' 'if(CMAKE_SYSTEM_NAME MATCHES "Android|Linux")
  find_package(oslimits REQUIRED)
  link_libraries(oslimits::static)
endif()
'

# The header takes the place of the cgroup code's declarations.
in_file src/unix/internal.h
replace '#define UV__CPU_AFFINITY_SUPPORTED 0' '#if defined(__sun)' '#define UV__CPU_AFFINITY_SUPPORTED 0
#endif

#ifdef __linux__
#include <oslimits.h>
#endif
'

# In uv_available_parallelism, where rc holds the CPUs in the calling thread's mask.
in_file src/unix/core.c
replace 'double rc_with_cgroup;' '#endif' '    int override = oslimits_processor_count_override();
    double quota = oslimits_cpu_quota();

    if (override > 0)
      rc = override;
    else if (quota < rc)
      rc = (long) quota;
  }'

# In place of all the code that reads /proc/meminfo and cgroups.
in_file src/unix/linux.c
replace 'static uint64_t uv__read_proc_meminfo(' 'void uv_loadavg(' 'static uint64_t uv__least(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}


uint64_t uv_get_free_memory(void) {
  return oslimits_host_available_memory();
}


uint64_t uv_get_total_memory(void) {
  return oslimits_host_memory();
}


uint64_t uv_get_constrained_memory(void) {
  return uv__least(
      uv__least(oslimits_memory_limit(), oslimits_memory_throttle_limit()),
      uv__least(oslimits_address_space_limit(), oslimits_data_limit()));
}


uint64_t uv_get_available_memory(void) {
  return uv__least(os_available_memory(), oslimits_memory_throttle_left());
}

'
