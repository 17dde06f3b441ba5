/* A VM that also links libm and another Rust library, both after liboslimits.a. */

#include <errno.h>
#include <math.h>
#include <oslimits.h>

#include "check.h"

int neighbour_survives_a_panic(void);

int main(void) {
  volatile double zero = 0;
  CHECK_EQUAL(os_physical_memory(), MIB(512));
  CHECK_EQUAL(neighbour_survives_a_panic(), 1);
  /* Rust's fmod leaves errno alone. */
  errno = 0;
  CHECK_EQUAL(isnan(fmod(1, zero)) != 0, 1);
  CHECK_EQUAL(errno, EDOM);
  return any_check_failed;
}
