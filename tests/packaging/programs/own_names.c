/* A VM that has functions with the names of the three queries, and wants our other answers. */

#include <oslimits.h>

#include "check.h"

#ifndef ONLY_PHYSICAL
uint64_t os_available_memory(void) { return 43; }
int os_active_processor_count(void) { return 44; }
#endif
uint64_t os_physical_memory(void) { return 42; }

int main(void) {
  CHECK_EQUAL(os_physical_memory(), 42);
#ifdef ONLY_PHYSICAL
  CHECK_EQUAL(os_available_memory(), MIB(416));
  CHECK_EQUAL(os_active_processor_count(), 2);
#endif
  CHECK_EQUAL(oslimits_memory_limit(), MIB(512));
  CHECK_EQUAL(oslimits_detected_processor_count(), 2);
  CHECK_EQUAL(oslimits_memory_headroom() > MIB(400), 1);

  oslimits_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_EQUAL(oslimits_snapshot_take(&snapshot), OSLIMITS_OK);
  CHECK_EQUAL(snapshot.physical_memory, MIB(512));
  CHECK_EQUAL(snapshot.available_memory, MIB(416));
  CHECK_EQUAL(snapshot.processor_count, 2);
  return any_check_failed;
}
