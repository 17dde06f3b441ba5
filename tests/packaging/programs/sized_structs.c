/* Uses each struct that carries its size, and prints the least size that the library accepts.
 * Each ends where its mapping does, so a library that goes past it crashes. Run it in the container. */

#include <oslimits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

static void *at_the_edge(size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) abort();
  return memcpy(pages + page - size, &size, sizeof size);
}

#define NEW(type) type *it = at_the_edge(sizeof(type))

/* Makes `call` with ever larger sizes in `it`, up to the first that is not refused. */
#define FIND_LEAST_SIZE(type, call)                                                      \
  do {                                                                                   \
    oslimits_status status = OSLIMITS_ERROR_STRUCT_SIZE;                                 \
    for (it->size = 0; it->size < sizeof *it && status == OSLIMITS_ERROR_STRUCT_SIZE;) { \
      it->size++;                                                                        \
      status = call;                                                                     \
    }                                                                                    \
    CHECK_OK(status);                                                                    \
    printf("%s %zu\n", #type, it->size);                                                 \
    it->size = sizeof *it;                                                               \
  } while (0)

static void options(void) {
  NEW(oslimits_options);
  FIND_LEAST_SIZE(oslimits_options, oslimits_options_apply(it));
  CHECK_OK(oslimits_options_parse(it, "-XX:ActiveProcessorCount=7", NULL, 0));
  CHECK_OK(oslimits_options_apply(it));
  CHECK_EQUAL(os_active_processor_count(), 7);
  CHECK_EQUAL(it->size, sizeof *it);
  oslimits_options_reset();
}

static void snapshot(void) {
  NEW(oslimits_snapshot);
  FIND_LEAST_SIZE(oslimits_snapshot, oslimits_snapshot_take(it));
  CHECK_EQUAL(it->physical_memory, MIB(512));
  CHECK_EQUAL(it->memory_usage, MIB(96));
}

static void events(void) {
  uint32_t changes = 1;
  NEW(oslimits_events);
  FIND_LEAST_SIZE(oslimits_events, oslimits_events_open(it, 0));
  CHECK_OK(oslimits_events_read(it, &changes));
  CHECK_EQUAL(changes, 0);
  CHECK_OK(oslimits_events_close(it));
}

static void plan(void) {
  oslimits_plan_request request = {.size = sizeof request};
  NEW(oslimits_plan);
  FIND_LEAST_SIZE(oslimits_plan, oslimits_plan_make(it, &request, NULL, 0));
  CHECK_EQUAL(it->max_heap, MIB(128));
}

static void plan_request(void) {
  oslimits_plan made = {.size = sizeof made};
  NEW(oslimits_plan_request);
  it->options = "-Xmx64m";
  FIND_LEAST_SIZE(oslimits_plan_request, oslimits_plan_make(&made, it, NULL, 0));
  CHECK_EQUAL(made.max_heap, MIB(64));
}

static void machine(void) {
  NEW(oslimits_machine);
  oslimits_plan made = {.size = sizeof made};
  oslimits_plan_request request = {.size = sizeof request, .machine = it};
  it->physical_memory = MIB(8192);
  it->processor_count = 4;
  FIND_LEAST_SIZE(oslimits_machine, oslimits_plan_make(&made, &request, NULL, 0));
  CHECK_EQUAL(made.physical_memory, MIB(8192));
}

static void heap_guard(void) {
  NEW(oslimits_heap_guard);
  it->mode = OSLIMITS_HEAP_GUARD_CONTAINER;
  FIND_LEAST_SIZE(oslimits_heap_guard, oslimits_heap_guard_start(it));
  CHECK_EQUAL(oslimits_heap_guard_charge(it, MIB(1)), true);
  CHECK_EQUAL(oslimits_heap_guard_charge(it, MIB(1024)), false);
}

int main(void) {
  options();
  snapshot();
  events();
  plan();
  plan_request();
  machine();
  heap_guard();
  return any_check_failed;
}
