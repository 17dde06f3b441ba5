// The wrappers of oslimits.hpp.

#include <oslimits.hpp>

#include "check.h"

int main() {
  CHECK_EQUAL(oslimits::physical_memory(), MIB(512));
  CHECK_EQUAL(oslimits::available_memory(), MIB(416));
  CHECK_EQUAL(oslimits::available_memory_with_cache(), MIB(434));
  CHECK_EQUAL(oslimits::memory_headroom(), oslimits_memory_headroom());
  CHECK_EQUAL(oslimits::keep_descriptors(), true);
  CHECK_EQUAL(oslimits::figure(OSLIMITS_FIGURE_MEMORY_USAGE), MIB(96));
  oslimits::release_descriptors();

  oslimits::Options options;
  CHECK_EQUAL(options.parse("-XX:UseContainerSupport"), false);
  CHECK_CONTAINS(options.error(), "'-XX:UseContainerSupport'");
  CHECK_EQUAL(options.parse(nullptr), false);
  CHECK_CONTAINS(options.error(), "NULL");

  oslimits::Events events;
  CHECK_EQUAL(events.descriptor() > 2, true);
  CHECK_EQUAL(options.parse("-XX:ActiveProcessorCount=6") && options.apply(), true);
  CHECK_EQUAL(events.read(), OSLIMITS_CHANGE_PROCESSOR_COUNT);
  CHECK_EQUAL(oslimits::snapshot().processor_count, 6);
  CHECK_EQUAL(oslimits::active_processor_count(), 6);
  oslimits::Options::reset();
  oslimits::refresh();
  CHECK_EQUAL(oslimits::active_processor_count(), 2);

  oslimits::Planner planner;
  planner.request.policy = OSLIMITS_POLICY_CONTAINER;
  CHECK_EQUAL(planner.make() && planner.plan.max_heap == MIB(384), true);
  oslimits::HeapGuard guard;
  guard.values.mode = OSLIMITS_HEAP_GUARD_CONTAINER;
  CHECK_OK(guard.start());
  CHECK_EQUAL(guard.charge(MIB(1)), true);
  // The container has 512 MiB of swap as well.
  CHECK_EQUAL(guard.charge(MIB(1024)), false);
  return any_check_failed;
}
