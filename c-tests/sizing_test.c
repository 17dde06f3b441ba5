/* Ergonomics and the heap guard, from C. */

#include <oslimits.h>

#include "check.h"

static oslimits_plan plan = {.size = sizeof plan};

static void an_empty_request_plans_for_this_container(void) {
  oslimits_plan_request request = {.size = sizeof request};
  CHECK_OK(oslimits_plan_make(&plan, &request, NULL, 0));
  CHECK_EQUAL(plan.collector, OSLIMITS_COLLECTOR_SERIAL);
  CHECK_EQUAL(plan.max_heap, MIB(128));
  CHECK_EQUAL(plan.heap_reason, OSLIMITS_HEAP_REASON_MAX_RAM_PERCENTAGE);
  CHECK_CONTAINS(plan.heap_reason_text, "MaxRAMPercentage");
  CHECK_EQUAL(plan.warnings, OSLIMITS_PLAN_LIMIT_MOSTLY_UNUSED | OSLIMITS_PLAN_SERIAL_BY_DEFAULT);

  request.options = "-XX:-UseContainerSupport";
  CHECK_OK(oslimits_plan_make(&plan, &request, NULL, 0));
  CHECK_EQUAL(plan.collector, OSLIMITS_COLLECTOR_G1);
  CHECK_EQUAL(plan.parallel_gc_threads, 8);
  /* Planning applied nothing. */
  CHECK_EQUAL(os_physical_memory(), MIB(512));
}

static void a_request_can_name_a_machine_and_a_policy(void) {
  const char *arguments[] = {"-XX:ConcGCThreads=3", "Main"};
  oslimits_machine machine = {.size = sizeof machine, .physical_memory = MIB(65536), .processor_count = 16};
  oslimits_plan_request request = {.size = sizeof request,
                                   .machine = &machine,
                                   .argc = 2,
                                   .argv = arguments,
                                   .policy = OSLIMITS_POLICY_CAPPED,
                                   .heap_cap = MIB(1024)};
  CHECK_OK(oslimits_plan_make(&plan, &request, NULL, 0));
  CHECK_EQUAL(plan.max_heap, MIB(1024));
  CHECK_EQUAL(plan.heap_reason, OSLIMITS_HEAP_REASON_CAP);
  CHECK_EQUAL(plan.parallel_gc_threads, 13);
  CHECK_EQUAL(plan.conc_gc_threads, 3);
  CHECK_EQUAL(plan.compiler_threads, 12);
}

static void a_bad_request_writes_no_plan(void) {
  char message[200];
  oslimits_plan_request request = {.size = sizeof request, .options = "-Xmx1g -Xms2g"};
  plan.max_heap = 7;
  CHECK_EQUAL(oslimits_plan_make(&plan, &request, message, sizeof message), OSLIMITS_ERROR_BAD_OPTION);
  CHECK_CONTAINS(message, "'-Xms2g'");
  request.policy = 99;
  CHECK_EQUAL(oslimits_plan_make(&plan, &request, NULL, 0), OSLIMITS_ERROR_BAD_VALUE);
  CHECK_EQUAL(oslimits_plan_make(&plan, NULL, NULL, 0), OSLIMITS_ERROR_NULL_POINTER);
  CHECK_EQUAL(plan.max_heap, 7);
}

typedef struct {
  oslimits_heap_guard guard;
  uint64_t reachable, garbage;
} vm;

static uint64_t live_heap(void *context) {
  const vm *self = context;
  return self->reachable + self->garbage;
}

static void collect(void *context) {
  vm *self = context;
  /* A collector may allocate. */
  CHECK_EQUAL(oslimits_heap_guard_charge(&self->guard, MIB(100)), true);
  self->garbage = 0;
}

static oslimits_status boot(vm *self, int mode, uint64_t cap) {
  *self = (vm){.guard = {.size = sizeof self->guard, .mode = mode, .cap = cap, .vm = self,
                         .live_heap = live_heap, .collect = collect}};
  return oslimits_heap_guard_start(&self->guard);
}

static void each_vm_has_its_own_cap(void) {
  vm first, second;
  CHECK_OK(boot(&first, OSLIMITS_HEAP_GUARD_CAP, MIB(32)));
  CHECK_OK(boot(&second, OSLIMITS_HEAP_GUARD_CAP, 0));
  first.reachable = second.reachable = MIB(10);
  first.garbage = MIB(20);
  CHECK_EQUAL(oslimits_heap_guard_charge(&first.guard, MIB(20)), true);
  CHECK_EQUAL(first.garbage, 0);
  CHECK_EQUAL(oslimits_heap_guard_charge(&first.guard, MIB(30)), false);
  CHECK_EQUAL(oslimits_heap_guard_charge(&second.guard, MIB(300)), true);
}

static void container_mode_keeps_a_reserve(void) {
  vm guarded;
  CHECK_OK(boot(&guarded, OSLIMITS_HEAP_GUARD_CONTAINER, 0));
  CHECK_EQUAL(oslimits_heap_guard_charge(&guarded.guard, MIB(400)), true);
  CHECK_EQUAL(oslimits_heap_guard_charge(&guarded.guard, MIB(505)), false);
  CHECK_EQUAL(boot(&guarded, 99, 0), OSLIMITS_ERROR_BAD_VALUE);
}

int main(void) {
  an_empty_request_plans_for_this_container();
  a_request_can_name_a_machine_and_a_policy();
  a_bad_request_writes_no_plan();
  each_vm_has_its_own_cap();
  container_mode_keeps_a_reserve();
  return any_check_failed;
}
