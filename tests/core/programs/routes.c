/* routes OPTIONS LIMIT: prints physical memory, available memory and the processor count by each
 * route through the library, one a line. It expects the preload, with the same settings. */

#include "../../support/programs/scenarios.h"

#include <inttypes.h>
#include <oslimits.h>

static void print(const char *route, uint64_t physical, uint64_t available, int count) {
  printf("%s %" PRIu64 " %" PRIu64 " %d\n", route, physical, available, count);
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  /* The variables are for the preload. This copy of the library gets its settings by calls. */
  CHECK_OK(oslimits_root_set(getenv("OSLIMITS_ROOT")));
  oslimits_variables_ignore();
  oslimits_options options = {.size = sizeof options, .memory_limit = strtoull(argv[2], NULL, 10)};
  CHECK_OK(oslimits_options_apply(&options));

  /* A plan only supposes the options, so it comes before they are in force. */
  oslimits_plan_request request = {.size = sizeof request, .options = argv[1]};
  oslimits_plan plan = {.size = sizeof plan};
  bool is_planned = oslimits_plan_make(&plan, &request, NULL, 0) == OSLIMITS_OK;
  CHECK_OK(oslimits_options_parse(&options, argv[1], NULL, 0));
  CHECK_OK(oslimits_options_apply(&options));

  uint64_t physical = os_physical_memory(), available = os_available_memory();
  print("queries", physical, available, os_active_processor_count());
  /* No heap fits a machine of less than a few MiB. */
  CHECK(is_planned || physical < MIB(16));
  /* A plan has no available memory, so it is compared here and gets no line. */
  if (is_planned) {
    CHECK_EQUAL(plan.physical_memory, physical);
    CHECK_EQUAL((int)plan.processor_count, os_active_processor_count());
  }

  oslimits_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_OK(oslimits_snapshot_take(&snapshot));
  print("snapshot", snapshot.physical_memory, snapshot.available_memory, snapshot.processor_count);
  CHECK(snapshot.memory_throttle_limit < 0 || (int64_t)plan.advised_max_heap <= snapshot.memory_throttle_limit);
  CHECK_EQUAL(snapshot.available_memory_with_cache, oslimits_available_memory_with_cache());
  CHECK_EQUAL(snapshot.memory_headroom, oslimits_memory_headroom());
  CHECK_EQUAL(snapshot.detected_processor_count, oslimits_detected_processor_count());
  CHECK_EQUAL(snapshot.is_memory_limited ? physical : UINT64_MAX, oslimits_memory_limit());

  const int64_t figures[][2] = {
      {OSLIMITS_FIGURE_MEMORY_LIMIT, snapshot.memory_limit}, {OSLIMITS_FIGURE_MEMORY_USAGE, snapshot.memory_usage},
      {OSLIMITS_FIGURE_MEMORY_CACHE, snapshot.memory_cache}, {OSLIMITS_FIGURE_CPU_QUOTA, snapshot.cpu_quota},
      {OSLIMITS_FIGURE_CPU_PERIODS, snapshot.cpu_periods},   {OSLIMITS_FIGURE_TASK_LIMIT, snapshot.task_limit}};
  for (size_t index = 0; index < sizeof figures / sizeof *figures; index++) {
    int64_t value;
    CHECK_OK(oslimits_figure_read(figures[index][0], OSLIMITS_LEVEL_LIMITING, &value));
    CHECK_EQUAL(value, figures[index][1]);
  }

  /* libc counts in pages, so the odd bytes are added back. */
  uint64_t page = sysconf(_SC_PAGESIZE);
  print("preload", sysconf(_SC_PHYS_PAGES) * page + physical % page,
        sysconf(_SC_AVPHYS_PAGES) * page + available % page, sysconf(_SC_NPROCESSORS_ONLN));
  return any_check_failed;
}
