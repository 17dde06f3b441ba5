/* The snapshot, and the calls that fill a buffer. */

#include <oslimits.h>

#include "check.h"

static void the_snapshot_has_the_containers_figures(void) {
  oslimits_snapshot snapshot = {0};
  CHECK_EQUAL(oslimits_snapshot_take(NULL), OSLIMITS_ERROR_NULL_POINTER);
  CHECK_EQUAL(oslimits_snapshot_take(&snapshot), OSLIMITS_ERROR_STRUCT_SIZE);
  snapshot.size = sizeof snapshot;
  CHECK_OK(oslimits_snapshot_take(&snapshot));
  CHECK_EQUAL(snapshot.physical_memory, MIB(512));
  CHECK_EQUAL(snapshot.available_memory, MIB(416));
  CHECK_EQUAL(snapshot.available_memory_with_cache, MIB(434));
  CHECK_EQUAL(snapshot.processor_count, 2);
  CHECK_EQUAL(snapshot.cgroup_version, 2);
  CHECK_EQUAL(snapshot.is_containerized && snapshot.is_memory_limited, 1);
  CHECK_EQUAL(snapshot.host_processor_count, 8);
  CHECK_EQUAL(snapshot.quota_cpus * 1000, 2000);
  CHECK_EQUAL(snapshot.memory_and_swap_limit, MIB(1024));
  CHECK_EQUAL(snapshot.memory_cache, MIB(24));
  CHECK_EQUAL(snapshot.memory_peak, OSLIMITS_UNSUPPORTED);
  CHECK_EQUAL(snapshot.io_pressure.full.total, OSLIMITS_UNSUPPORTED);
  CHECK_EQUAL(snapshot.physical_memory_source.kind, OSLIMITS_SOURCE_CGROUP);
  CHECK_CONTAINS(snapshot.physical_memory_source.file, "memory.max");
  CHECK_CONTAINS(snapshot.processor_count_source.file, "cpu.max");
}

static void the_snapshot_names_an_override_and_the_host(void) {
  oslimits_snapshot snapshot = {0};
  oslimits_options options = {0};
  snapshot.size = sizeof snapshot;
  options.size = sizeof options;
  options.active_processor_count = 5;
  options.use_container_support = OSLIMITS_SWITCH_OFF;
  CHECK_OK(oslimits_options_apply(&options));
  CHECK_OK(oslimits_snapshot_take(&snapshot));
  CHECK_EQUAL(snapshot.processor_count_source.kind, OSLIMITS_SOURCE_OVERRIDE);
  CHECK_EQUAL(snapshot.physical_memory_source.kind, OSLIMITS_SOURCE_HOST);
  CHECK_EQUAL(snapshot.memory_limit, OSLIMITS_UNLIMITED);
  CHECK_EQUAL(snapshot.is_containerized, 0);
  oslimits_options_reset();
}

static void a_short_buffer_is_told_the_size_that_it_needs(void) {
  char whole[2048], cut[12];
  size_t needed = 0, asked = 0;
  CHECK_OK(oslimits_report_format(OSLIMITS_REPORT_CRASH_LOG, whole, sizeof whole, &needed));
  CHECK_EQUAL(needed, strlen(whole) + 1);
  CHECK_EQUAL(oslimits_report_format(OSLIMITS_REPORT_CRASH_LOG, NULL, 0, &asked),
              OSLIMITS_ERROR_BUFFER_TOO_SMALL);
  CHECK_EQUAL(asked, needed);
  CHECK_OK(oslimits_report_format(OSLIMITS_REPORT_CRASH_LOG, whole, needed, NULL));
  CHECK_EQUAL(oslimits_report_format(OSLIMITS_REPORT_CRASH_LOG, whole, needed - 1, NULL),
              OSLIMITS_ERROR_BUFFER_TOO_SMALL);
  CHECK_EQUAL(oslimits_report_format(OSLIMITS_REPORT_CRASH_LOG, cut, sizeof cut, &asked),
              OSLIMITS_ERROR_BUFFER_TOO_SMALL);
  CHECK_EQUAL(strcmp(cut, "container ("), 0);
  CHECK_EQUAL(oslimits_report_format(OSLIMITS_REPORT_SETTINGS, NULL, 9, NULL),
              OSLIMITS_ERROR_NULL_POINTER);
  CHECK_EQUAL(oslimits_report_format(2, whole, sizeof whole, NULL), OSLIMITS_ERROR_BAD_VALUE);
  CHECK_EQUAL(oslimits_report_write(OSLIMITS_REPORT_SETTINGS, -1), OSLIMITS_ERROR_SYSTEM);
}

static void the_cgroup_is_named(void) {
  char text[64];
  CHECK_EQUAL(oslimits_cgroup_version(OSLIMITS_CONTROLLER_PIDS), 2);
  CHECK_EQUAL(oslimits_cgroup_version(-1), 0);
  CHECK_OK(oslimits_cgroup_path(OSLIMITS_CONTROLLER_CPU, text, sizeof text, NULL));
  CHECK_EQUAL(strcmp(text, "/"), 0);
  CHECK_OK(oslimits_cgroup_directory(OSLIMITS_CONTROLLER_MEMORY, 0, text, sizeof text, NULL));
  CHECK_EQUAL(oslimits_cgroup_directory(OSLIMITS_CONTROLLER_MEMORY, 1, text, sizeof text, NULL),
              OSLIMITS_ERROR_UNSUPPORTED);
  CHECK_EQUAL(oslimits_cpuset_format(OSLIMITS_CPUSET_CPUS, text, sizeof text, NULL),
              OSLIMITS_ERROR_UNSUPPORTED);
  CHECK_EQUAL(strcmp(text, "/sys/fs/cgroup"), 0);
}

int main(void) {
  the_snapshot_has_the_containers_figures();
  the_snapshot_names_an_override_and_the_host();
  a_short_buffer_is_told_the_size_that_it_needs();
  the_cgroup_is_named();
  return any_check_failed;
}
