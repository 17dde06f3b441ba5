/* Ergonomics and the heap guard, from C. */

#define _DEFAULT_SOURCE

#include <oslimits.h>
#include <stdlib.h>
#include <sys/mman.h>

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
  /* The plan's options did not change the process's own answers. */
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

static void a_request_can_name_a_jdk_and_give_a_java_command(void) {
  const char *arguments[] = {"-Xmx4g", "-XX:+IgnoreUnrecognizedVMOptions", "Main", "-Xmx64m"};
  oslimits_machine machine = {.size = sizeof machine, .physical_memory = MIB(4096), .processor_count = 4};
  oslimits_plan_request request = {.size = sizeof request,
                                   .machine = &machine,
                                   .options = "-XX:+UseZGC",
                                   .argc = 4,
                                   .argv = arguments,
                                   .jdk = 8,
                                   .is_java_command = 1};
  CHECK_OK(oslimits_plan_make(&plan, &request, NULL, 0));
  CHECK_EQUAL(plan.collector, OSLIMITS_COLLECTOR_PARALLEL);
  CHECK_EQUAL(plan.max_heap, MIB(4096));
  CHECK_EQUAL(plan.warnings, OSLIMITS_PLAN_TOTAL_EXCEEDS_LIMIT);
  CHECK_EQUAL(plan.outside_heap >> 20, 213);
  CHECK_EQUAL(plan.advised_max_heap, MIB(3496));
  request.jdk = 0;
  CHECK_OK(oslimits_plan_make(&plan, &request, NULL, 0));
  CHECK_EQUAL(plan.collector, OSLIMITS_COLLECTOR_ZGC);
  request.jdk = 9;
  CHECK_EQUAL(oslimits_plan_make(&plan, &request, NULL, 0), OSLIMITS_ERROR_BAD_VALUE);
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

static void swap_is_room_until_an_override_rules_it_out(void) {
  vm guarded;
  oslimits_options options = {.size = sizeof options, .memory_limit = MIB(512)};
  CHECK_OK(boot(&guarded, OSLIMITS_HEAP_GUARD_CONTAINER, 0));
  CHECK_EQUAL(oslimits_heap_guard_check(&guarded.guard, MIB(800)), true);
  CHECK_OK(oslimits_options_apply(&options));
  CHECK_EQUAL(oslimits_heap_guard_check(&guarded.guard, MIB(800)), false);
  oslimits_heap_guard_release(&guarded.guard);
}

static void container_mode_keeps_a_reserve(void) {
  vm guarded;
  CHECK_OK(boot(&guarded, OSLIMITS_HEAP_GUARD_CONTAINER, 0));
  CHECK_EQUAL(oslimits_heap_guard_charge(&guarded.guard, MIB(400)), true);
  CHECK_EQUAL(oslimits_heap_guard_charge(&guarded.guard, MIB(505)), false);
  CHECK_EQUAL(boot(&guarded, 99, 0), OSLIMITS_ERROR_BAD_VALUE);
}

static void a_charge_without_an_address_refuses_nothing_else(void) {
  vm first, second;
  CHECK_OK(boot(&first, OSLIMITS_HEAP_GUARD_CONTAINER, 0));
  CHECK_OK(boot(&second, OSLIMITS_HEAP_GUARD_CONTAINER, 0));
  CHECK_EQUAL(oslimits_heap_guard_charge(&first.guard, MIB(300)), true);
  CHECK_EQUAL(oslimits_heap_guard_charge(&second.guard, MIB(300)), true);
  CHECK_EQUAL(oslimits_heap_guard_release(&first.guard) > 0, true);
  CHECK_EQUAL(oslimits_heap_guard_try_charge(&first.guard, 1), false);
  oslimits_heap_guard_release(&second.guard);
  CHECK_EQUAL(oslimits_heap_guard_release(NULL), 0);
}

/* In whole MiB, as page tables take a little too. */
#define TAKEN_SINCE(room) ((room - oslimits_heap_guard_room()) / MIB(1))

static void a_large_block_is_taken_until_it_is_written_or_removed(void) {
  vm guarded;
  char *heap = mmap(NULL, MIB(600), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const int64_t room = oslimits_heap_guard_room();
  madvise(heap, MIB(600), MADV_NOHUGEPAGE);
  CHECK_OK(boot(&guarded, OSLIMITS_HEAP_GUARD_CONTAINER, 0));
  CHECK_EQUAL(oslimits_heap_guard_add_block(&guarded.guard, heap, MIB(600)), false);
  CHECK_EQUAL(oslimits_heap_guard_add_block(&guarded.guard, heap, MIB(20)), true);
  CHECK_EQUAL(TAKEN_SINCE(room), 20);
  oslimits_heap_guard_remove_block(heap, MIB(20));
  CHECK_EQUAL(oslimits_heap_guard_room(), room);

  /* Even near the limit the guard touches no page. */
  mprotect(heap, MIB(600), PROT_NONE);
  CHECK_EQUAL(oslimits_heap_guard_commit(NULL, heap + MIB(300), MIB(300)), true);
  CHECK_EQUAL(oslimits_heap_guard_add_block(&guarded.guard, heap, MIB(20)), true);
  CHECK_EQUAL(TAKEN_SINCE(room), 320);
  oslimits_heap_guard_remove_block(heap, MIB(20));
  CHECK_EQUAL(oslimits_heap_guard_add_block(NULL, heap, MIB(600)), true);
  CHECK_EQUAL(oslimits_heap_guard_add_block(&guarded.guard, NULL, MIB(600)), true);
  oslimits_heap_guard_uncommit(heap, MIB(600));
  munmap(heap, MIB(600));
}

/* The usage in the layout's files never rises. So once a page is written, it counts nowhere, and the
 * room grows by that page. */
static void committed_pages_are_taken_until_touched_or_uncommitted(void) {
  vm guarded;
  char *heap = mmap(NULL, MIB(600), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const int64_t room = oslimits_heap_guard_room();
  madvise(heap, MIB(600), MADV_NOHUGEPAGE);
  CHECK_OK(boot(&guarded, OSLIMITS_HEAP_GUARD_CONTAINER, 0));
  CHECK_EQUAL(oslimits_heap_guard_commit(&guarded.guard, heap, MIB(300)), true);
  CHECK_EQUAL(oslimits_heap_guard_commit(&guarded.guard, heap + MIB(300), MIB(300)), false);
  CHECK_EQUAL(TAKEN_SINCE(room), 300);
  memset(heap + MIB(10), 1, MIB(2));
  CHECK_EQUAL(TAKEN_SINCE(room), 298);
  /* A page that was only read still counts as unwritten. */
  for (size_t at = MIB(20); at < MIB(90); at += 4096) CHECK_EQUAL(((volatile char *)heap)[at], 0);
  CHECK_EQUAL(TAKEN_SINCE(room), 298);
  oslimits_heap_guard_uncommit(heap + MIB(100), MIB(50));
  CHECK_EQUAL(TAKEN_SINCE(room), 248);
  munmap(heap, MIB(600));
  CHECK_EQUAL(oslimits_heap_guard_room(), room);
}

static void *fail_to_resize(void *block, size_t bytes) { return (void)block, (void)bytes, NULL; }

static void a_resized_block_is_counted_and_a_refused_one_stays(void) {
  vm guarded;
  oslimits_heap_guard *guard = &guarded.guard;
  const int64_t room = oslimits_heap_guard_room();
  char *block;
  CHECK_OK(boot(&guarded, OSLIMITS_HEAP_GUARD_CONTAINER, 0));
  block = oslimits_heap_guard_resize_block(guard, NULL, 0, 100, realloc);
  strcpy(block, "kept");
  block = oslimits_heap_guard_resize_block(guard, block, 100, MIB(10), realloc);
  CHECK_EQUAL(oslimits_heap_guard_resize_block(guard, block, MIB(10), MIB(2000), realloc) == NULL, true);
  CHECK_EQUAL(oslimits_heap_guard_resize_block(guard, block, MIB(10), MIB(20), fail_to_resize) == NULL, true);
  CHECK_EQUAL(TAKEN_SINCE(room) >= 5 && TAKEN_SINCE(room) <= 10, true);
  block = oslimits_heap_guard_resize_block(guard, block, MIB(10), 10, realloc);
  CHECK_EQUAL(oslimits_heap_guard_room(), room);
  block = oslimits_heap_guard_resize_block(NULL, block, 10, 20, realloc);
  CHECK_CONTAINS(block, "kept");
  free(block);
  oslimits_heap_guard_release(guard);
}

static void a_collection_is_due_after_half_of_what_is_left(void) {
  vm guarded;
  CHECK_OK(boot(&guarded, OSLIMITS_HEAP_GUARD_CONTAINER, 0));
  CHECK_EQUAL(oslimits_heap_guard_room() / 2, oslimits_heap_guard_collect_after(&guarded.guard));
  CHECK_OK(boot(&guarded, OSLIMITS_HEAP_GUARD_CAP, MIB(32)));
  guarded.garbage = MIB(12);
  CHECK_EQUAL(oslimits_heap_guard_collect_after(&guarded.guard), MIB(10));
  guarded.garbage = MIB(33);
  CHECK_EQUAL(oslimits_heap_guard_collect_after(&guarded.guard), 0);
  CHECK_EQUAL(oslimits_heap_guard_collect_after(NULL), SIZE_MAX);
}

int main(void) {
  an_empty_request_plans_for_this_container();
  a_request_can_name_a_machine_and_a_policy();
  a_request_can_name_a_jdk_and_give_a_java_command();
  a_bad_request_writes_no_plan();
  each_vm_has_its_own_cap();
  swap_is_room_until_an_override_rules_it_out();
  container_mode_keeps_a_reserve();
  a_charge_without_an_address_refuses_nothing_else();
  a_large_block_is_taken_until_it_is_written_or_removed();
  committed_pages_are_taken_until_touched_or_uncommitted();
  a_resized_block_is_counted_and_a_refused_one_stays();
  a_collection_is_due_after_half_of_what_is_left();
  return any_check_failed;
}
