/* sanitized [race | junk]
 *
 * Makes every kind of call on several threads, and branches on every output. A sanitizer must find
 * nothing, unless the argument adds a fault of the program's own. */

#define _GNU_SOURCE
#include <oslimits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../../c-tests/check.h"

enum { THREADS = 8 };

static pthread_barrier_t start;
static int races, racy;

/* Leaves the stack below the caller uninitialised. */
__attribute__((noinline)) static void leave_junk(void) {
  char junk[16384];
  __asm__ volatile("" ::"r"(junk) : "memory");
}

static void use(const void *output, size_t size) {
  for (size_t index = 0; index < size; index++) {
    if (((const volatile char *)output)[index] == 77) __asm__ volatile("");
  }
}
#define USE(output) use(&(output), sizeof(output))
#define CALL(call) (leave_junk(), (call))

static void log_line(void *context, int level, const char *message) {
  CHECK_EQUAL(*(int *)context == 42 && level > 0 && strlen(message) > 0, 1);
}

static uint64_t live_heap(void *vm) { return *(int *)vm; }
static void collect(void *vm) { *(int *)vm = 0; }

static void ask(void) {
  oslimits_refresh();
  CHECK_EQUAL(CALL(os_physical_memory()) > 0, 1);
  CHECK_EQUAL(CALL(os_available_memory()) > 0, 1);
  CHECK_EQUAL(CALL(os_active_processor_count()) > 0, 1);
  CHECK_EQUAL(CALL(oslimits_memory_headroom()) > 0, 1);
  CHECK_EQUAL(CALL(oslimits_cpu_quota()) > 0, 1);
  CHECK_EQUAL(CALL(oslimits_memory_throttle_left()) > 0, 1);
  CHECK_EQUAL(CALL(oslimits_data_limit()) > 0, 1);
  CHECK_EQUAL(CALL(oslimits_host_processor_count()) > 0, 1);
  CHECK_EQUAL(CALL(oslimits_cgroup_version(OSLIMITS_CONTROLLER_MEMORY)) <= 2, 1);
}

static void read_outputs(void) {
  int64_t figure;
  uint64_t bytes;
  size_t needed;
  char text[4096], message[128];
  oslimits_snapshot snapshot;
  oslimits_plan plan;
  snapshot.size = sizeof snapshot, plan.size = sizeof plan;
  oslimits_options options = {.size = sizeof options};
  oslimits_plan_request request = {.size = sizeof request, .read_java_variables = 1};

  CHECK_OK(CALL(oslimits_figure_read(OSLIMITS_FIGURE_MEMORY_USAGE, 0, &figure)));
  CHECK_OK(CALL(oslimits_size_parse("1.5GiB", &bytes)));
  CHECK_OK(CALL(oslimits_snapshot_take(&snapshot)));
  CHECK_OK(CALL(oslimits_plan_make(&plan, &request, NULL, 0)));
  CHECK_OK(CALL(oslimits_report_format(OSLIMITS_REPORT_CRASH_LOG, text, sizeof text, &needed)));
  CHECK_OK(CALL(oslimits_options_parse(&options, "-XX:+UseContainerSupport -Xlog:os+container", NULL, 0)));
  CHECK_EQUAL(CALL(oslimits_options_parse(&options, "-XX:ActiveProcessorCount=x", message, sizeof message)),
              OSLIMITS_ERROR_BAD_OPTION);
  USE(figure), USE(bytes), USE(snapshot), USE(plan), USE(options);
  CHECK_EQUAL(strlen(text) + 1, needed);
  CHECK_CONTAINS(message, "ActiveProcessorCount");
}

static void watch(void) {
  uint32_t changes;
  oslimits_events events = {.size = sizeof events};
  CHECK_OK(CALL(oslimits_events_open(&events, 0)));
  CHECK_OK(CALL(oslimits_events_read(&events, &changes)));
  USE(changes), USE(events.descriptor);
  CHECK_OK(CALL(oslimits_events_close(&events)));
}

static void allocate(int mode) {
  int heap = 1;
  oslimits_heap_guard guard = {
      .size = sizeof guard, .cap = MIB(8), .mode = mode, .vm = &heap, .live_heap = live_heap, .collect = collect};
  CHECK_OK(CALL(oslimits_heap_guard_start(&guard)));
  CHECK_EQUAL(CALL(oslimits_heap_guard_charge(&guard, 100)), true);
  CHECK_EQUAL(CALL(oslimits_heap_guard_charge(&guard, (size_t)1 << 50)), false);
  char *block = CALL(oslimits_heap_guard_resize_block(&guard, NULL, 0, MIB(1), realloc));
  CHECK_EQUAL(block != NULL && CALL(oslimits_heap_guard_room()) > 0, true);
  CHECK_EQUAL(CALL(oslimits_heap_guard_collect_after(&guard)) > 0, true);
  oslimits_heap_guard_remove_block(block, MIB(1));
  free(block);
  oslimits_heap_guard_release(&guard);
  USE(guard);
}

static void *work(void *unused) {
  pthread_barrier_wait(&start);
  for (int round = 0; round < 3; round++) {
    if (races) racy++;
    ask(), read_outputs(), watch();
    allocate(OSLIMITS_HEAP_GUARD_CAP), allocate(OSLIMITS_HEAP_GUARD_CONTAINER);
    usleep(2000);
  }
  return unused;
}

int main(int count, char **arguments) {
  pthread_t threads[THREADS];
  races = count > 1 && strcmp(arguments[1], "race") == 0;
  pthread_barrier_init(&start, NULL, THREADS + 1);
  for (int index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, work, NULL);
  pthread_barrier_wait(&start);

  /* Only the library orders these writes before the other threads' callbacks. */
  static int context;
  context = 42;
  oslimits_log_callback_set(log_line, &context);
  CHECK_OK(oslimits_log_level_set(OSLIMITS_LOG_TRACE));
  CHECK_OK(CALL(oslimits_descriptors_keep()));
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
  CALL(oslimits_descriptors_release());

  /* The checks of the C library's arguments must be on again. */
  if (count > 1 && strcmp(arguments[1], "junk") == 0) {
    char *volatile junk = malloc(8);
    return memcmp(junk, arguments[0], strlen(arguments[0]) % 4 + 4) == 0;
  }
  return any_check_failed;
}
