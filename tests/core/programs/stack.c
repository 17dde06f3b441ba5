/* Prints the stack that each call uses in a signal handler, as the first call of a process.
 * With an argument, descriptors are kept first. */

#include "../../support/programs/scenarios.h"

#include <oslimits.h>
#include <sys/wait.h>

#include "../../support/programs/confine.h"

static oslimits_snapshot taken = {.size = sizeof taken};
static oslimits_events handle = {.size = sizeof handle};
static oslimits_plan made = {.size = sizeof made};
static oslimits_plan_request request = {.size = sizeof request, .read_java_variables = 1};
static oslimits_heap_guard guard = {.size = sizeof guard, .mode = OSLIMITS_HEAP_GUARD_CONTAINER};
static char text[4096];

static void physical_memory(void) { os_physical_memory(); }
static void available_memory(void) { os_available_memory(), oslimits_available_memory_with_cache(); }
static void processor_count(void) { os_active_processor_count(); }
static void headroom(void) { oslimits_memory_headroom(); }
static void parts(void) {
  oslimits_cpu_quota(), oslimits_refresh(), oslimits_memory_throttle_left(), oslimits_refresh(), oslimits_swap_left();
  oslimits_host_memory(), oslimits_host_processor_count(), oslimits_data_limit();
}
static void keep(void) { CHECK_OK(oslimits_descriptors_keep()); }
static void figure(void) {
  int64_t value;
  for (int which = 0; oslimits_figure_read(which, OSLIMITS_LEVEL_LIMITING, &value) == OSLIMITS_OK;) which++;
}
static void snapshot(void) { CHECK_OK(oslimits_snapshot_take(&taken)); }
static void crash_log(void) { CHECK_OK(oslimits_report_write(OSLIMITS_REPORT_CRASH_LOG, STDERR_FILENO)); }
static void settings(void) { oslimits_report_format(OSLIMITS_REPORT_SETTINGS, text, sizeof text, NULL); }
static void events(void) { CHECK_OK(oslimits_events_open(&handle, 0)); }
static void plan(void) { oslimits_plan_make(&made, &request, text, sizeof text); }
static void heap_guard(void) { oslimits_heap_guard_start(&guard), oslimits_heap_guard_check(&guard, 1); }

int main(int argc, char **argv) {
  (void)argv;
  const struct scenario calls[] = {
      SCENARIO(physical_memory), SCENARIO(available_memory), SCENARIO(processor_count),
      SCENARIO(snapshot),        SCENARIO(crash_log),        SCENARIO(settings),
      SCENARIO(events),          SCENARIO(plan),             SCENARIO(heap_guard),
      SCENARIO(headroom),        SCENARIO(keep),             SCENARIO(figure),
      SCENARIO(parts)};
  for (size_t index = 0; index < sizeof calls / sizeof *calls; index++) {
    if (fork() == 0) {
      if (argc > 1) keep();
      printf("%zu %s\n", stack_used_by(calls[index].run), calls[index].name);
      exit(any_check_failed);
    }
    int status;
    wait(&status);
    CHECK_EQUAL(status, 0);
  }
  return any_check_failed;
}
