/* A shared library and its program, each with a copy of liboslimits.a. */

#include <oslimits.h>

int count_in_library(void);

#ifdef LIBRARY
int count_in_library(void) { return os_active_processor_count(); }
#else
#include "check.h"

int main(void) {
  oslimits_options options = {.size = sizeof options, .active_processor_count = 5};
  CHECK_EQUAL(oslimits_options_apply(&options), OSLIMITS_OK);
  CHECK_EQUAL(os_active_processor_count(), 5);
  CHECK_EQUAL(count_in_library(), 2);
  return any_check_failed;
}
#endif
