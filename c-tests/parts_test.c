/* The parts of an answer, in the container that CMakeLists.txt describes. */

#define _XOPEN_SOURCE 700
#include <errno.h>
#include <math.h>
#include <oslimits.h>
#include <sys/resource.h>

#include "check.h"

static void check_the_container(void) {
  errno = EDOM;
  CHECK_EQUAL(oslimits_cpu_quota() == 2.0, 1);
  CHECK_EQUAL(oslimits_processor_count_override(), 0);
  CHECK_EQUAL(oslimits_memory_throttle_limit(), UINT64_MAX);
  CHECK_EQUAL(oslimits_memory_throttle_left(), UINT64_MAX);
  CHECK_EQUAL(oslimits_host_memory() / MIB(1), 15901);
  CHECK_EQUAL(oslimits_host_available_memory() > MIB(512), 1);
  CHECK_EQUAL(oslimits_host_processor_count(), 8);
  CHECK_EQUAL(oslimits_swap_left(), MIB(512));
  CHECK_EQUAL(errno, EDOM);
}

static void check_options(void) {
  oslimits_options options = {.size = sizeof options, .active_processor_count = 5};
  CHECK_OK(oslimits_options_apply(&options));
  CHECK_EQUAL(oslimits_processor_count_override(), 5);
  CHECK_EQUAL(oslimits_cpu_quota() == 2.0, 1);
  CHECK_EQUAL(oslimits_host_processor_count(), 8);

  options.active_processor_count = -1, options.use_container_support = OSLIMITS_SWITCH_OFF;
  CHECK_OK(oslimits_options_apply(&options));
  CHECK_EQUAL(oslimits_processor_count_override(), 0);
  CHECK_EQUAL(oslimits_cpu_quota() == INFINITY, 1);
  oslimits_options_reset();
}

/* The limit is set so high that it does not get in the way of valgrind's own mappings. */
static void check_rlimit(int resource, uint64_t (*part)(void), uint64_t (*other)(void)) {
  struct rlimit limit = {(uint64_t)1 << 50, RLIM_INFINITY};
  CHECK_EQUAL(part(), UINT64_MAX);
  CHECK_EQUAL(setrlimit(resource, &limit), 0);
  CHECK_EQUAL(part(), limit.rlim_cur);
  CHECK_EQUAL(other(), UINT64_MAX);
  limit.rlim_cur = RLIM_INFINITY;
  CHECK_EQUAL(setrlimit(resource, &limit), 0);
}

int main(void) {
  check_the_container();
  check_options();
  check_rlimit(RLIMIT_AS, oslimits_address_space_limit, oslimits_data_limit);
  check_rlimit(RLIMIT_DATA, oslimits_data_limit, oslimits_address_space_limit);

  CHECK_EQUAL(setrlimit(RLIMIT_DATA, &(struct rlimit){0, RLIM_INFINITY}), 0);
  CHECK_EQUAL(oslimits_data_limit(), UINT64_MAX);
  return any_check_failed;
}
