/* Querying from the places, and in the states, that the design promises. It expects a container of
 * 8 GiB with 100 MiB used, and 2 CPUs. */

#include "../../support/programs/scenarios.h"

#include <fcntl.h>
#include <oslimits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "../../support/programs/confine.h"
#include "../../support/programs/stopped_clock.h"

#define LIMIT MIB(8192)
#define USAGE MIB(100)

static void check_answers(void) {
  int before = errno;
  errno = EDOM;
  CHECK_EQUAL(os_physical_memory(), LIMIT);
  CHECK_EQUAL(os_available_memory(), LIMIT - USAGE);
  CHECK_EQUAL(oslimits_available_memory_with_cache(), LIMIT - USAGE);
  CHECK_EQUAL(os_active_processor_count(), 2);
  CHECK_EQUAL(errno, EDOM);
  errno = before;
}

static void check_fresh_answers(void) {
  oslimits_refresh();
  check_answers();
}

static void forbid_system_calls(unsigned action) {
  filter_calls(SYS_write, SYS_exit_group, SECCOMP_RET_ALLOW, action, 0);
}

static volatile int malloc_queries, allocations;
void *__libc_malloc(size_t);
void *malloc(size_t size) {
  allocations++;
  if (malloc_queries) check_fresh_answers();
  return __libc_malloc(size);
}

static void inside_malloc(void) {
  void *(*volatile allocate)(size_t) = malloc;
  allocations = 0, malloc_queries = true;
  free(allocate(1));
  CHECK_EQUAL(allocations, 1);
}

/* glibc passes these the arguments. The first runs before it has set up `environ`. */
static uint64_t before_environment, in_constructor;
static void ask_early(int argc, char **argv) {
  if (argc < 2 || strcmp(argv[1], "before_main") != 0) return;
  if (before_environment == 0) {
    before_environment = os_available_memory() * os_active_processor_count();
  } else {
    check_answers();
    in_constructor = os_physical_memory();
  }
}
__attribute__((used, section(".preinit_array"))) static void *const earliest = (void *)ask_early;
__attribute__((used, section(".init_array"))) static void *const constructor = (void *)ask_early;

static void before_main(void) {
  CHECK(before_environment > 0);
  CHECK_EQUAL(in_constructor, LIMIT);
}

static void a_million_calls_leave_no_descriptor(void) {
  for (int file = 3; file < 1024; file++) close(file);
  for (int round = 0; round < 250000 && !any_check_failed; round++) {
    if (round % 10 == 0) oslimits_refresh();
    check_answers();
  }
  for (int file = 3; file < 1024; file++) CHECK_EQUAL(fcntl(file, F_GETFD), -1);
}

static void descriptors_can_be_closed_and_reused(void) {
  check_answers();
  for (int file = 3; file < 256; file++) close(file);
  check_fresh_answers();
  int decoy = open("/proc/self/status", O_RDONLY);
  for (int file = 4; file < 256; file++) CHECK_EQUAL(dup(decoy), file);
  check_fresh_answers();
  CHECK_EQUAL(lseek(decoy, 0, SEEK_CUR), 0);
  for (int file = 0; file < 256; file++) if (file != STDERR_FILENO) close(file);
  check_fresh_answers();
}

static void a_cached_query_makes_no_system_call(void) {
  stopped_at = 1;
  check_answers();
  forbid_system_calls(SECCOMP_RET_KILL_PROCESS);
  stopped_at += 999999;
  check_answers();
  stopped_at += 17000000;
  CHECK_EQUAL(os_physical_memory() * os_active_processor_count(), LIMIT * 2);
}

static void clearing_the_environment_does_not_end_caching(void) {
  CHECK_OK(oslimits_root_set(getenv("OSLIMITS_ROOT")));
  clearenv();
  a_cached_query_makes_no_system_call();
}

static void set(const char *file, uint64_t value, const char *rest) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  int descriptor = open(file, O_WRONLY | O_TRUNC);
  CHECK(dprintf(descriptor, "%llu%s\n", (unsigned long long)value, rest) > 0);
  close(descriptor);
}

static void usage_lasts_1_ms_and_limits_20(void) {
  stopped_at = 1;
  check_answers();
  set("cg/memory.current", MIB(1), "");
  set("cg/memory.max", MIB(3), "");
  set("cg/cpu.max", 500000, " 100000");
  stopped_at += 1000000;
  CHECK_EQUAL(os_available_memory(), LIMIT - MIB(1));
  /* Usage that is read just before the limits expire must not prolong them. */
  stopped_at += 17999999;
  os_available_memory();
  stopped_at += 1000001;
  CHECK_EQUAL(os_available_memory(), MIB(2));
  CHECK_EQUAL(os_physical_memory(), MIB(3));
  CHECK_EQUAL(os_active_processor_count(), 5);
}

static void a_filter_that_refuses_everything_leaves_the_last_answers(void) {
  check_answers();
  forbid_system_calls(SECCOMP_RET_ERRNO | EPERM);
  for (int round = 0; round < 3; round++) check_fresh_answers();
}

static volatile sig_atomic_t is_querying, interruptions;

static void arm_timer(void) {
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20 + interruptions % 200}}, NULL);
}

static void on_timer(int number) {
  interruptions += is_querying;
  if (interruptions % 2 == 0) oslimits_refresh();
  check_answers();
  (void)number, arm_timer();
}

static void a_handler_queries_in_the_middle_of_a_query(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer}, NULL);
  arm_timer();
  while (interruptions < 10000 && !any_check_failed) {
    is_querying = true;
    check_fresh_answers();
    is_querying = false;
  }
}

/* Each differs from the others in both halves of its 64 bits, so a torn one would be none of them. */
static const uint64_t LIMITS[] = {LIMIT, MIB(300) + 7, MIB(5000) + 9};
static const int COUNTS[] = {2, 7, 0x70000};

static void check_overridden_answers(void) {
  uint64_t physical = os_physical_memory(), available = os_available_memory();
  int count = os_active_processor_count(), matches = 0;
  for (int index = 0; index < 3; index++) {
    matches += (physical == LIMITS[index]) + (available == LIMITS[index] - USAGE) + (count == COUNTS[index]);
  }
  CHECK_EQUAL(matches, 3);
}

static atomic_long rounds;

static void *keep_busy(void *job) {
  for (;;) {
    int index = rounds++ % 3;
    oslimits_options options = {
        .size = sizeof options, .memory_limit = LIMITS[index], .active_processor_count = COUNTS[index]};
    if (strcmp(job, "apply") == 0) CHECK_OK(oslimits_options_apply(&options));
    if (strcmp(job, "reset") == 0) oslimits_options_reset();
    if (strcmp(job, "refresh") == 0) oslimits_refresh();
    check_overridden_answers();
    /* Or on few CPUs the children would hardly get to run. */
    if (rounds % 4 == 0) usleep(1);
  }
  return NULL;
}

/* Updates that the fork cut short must neither block the child nor switch its cache off. */
static int run_child(void) {
  alarm(60);
  check_overridden_answers();
  stopped_at = 1;
  oslimits_options_reset();
  check_answers();
  forbid_system_calls(SECCOMP_RET_KILL_PROCESS);
  check_answers();
  return any_check_failed;
}

static void threads_query_and_override_while_one_forks(void) {
  char *jobs[] = {"apply", "apply", "reset", "refresh", "query"};
  pthread_t thread;
  for (int index = 0; index < 5; index++) pthread_create(&thread, NULL, keep_busy, jobs[index]);
  for (int forks = 0, status; forks < 3000 && !any_check_failed; forks++) {
    if (fork() == 0) _exit(run_child());
    wait(&status);
    CHECK_EQUAL(status, 0);
  }
  CHECK(rounds > 3000);
}

RUN_ONE_OF(SCENARIO(inside_malloc), SCENARIO(before_main), SCENARIO(a_million_calls_leave_no_descriptor),
           SCENARIO(descriptors_can_be_closed_and_reused), SCENARIO(a_cached_query_makes_no_system_call),
           SCENARIO(usage_lasts_1_ms_and_limits_20), SCENARIO(clearing_the_environment_does_not_end_caching),
           SCENARIO(a_filter_that_refuses_everything_leaves_the_last_answers),
           SCENARIO(a_handler_queries_in_the_middle_of_a_query),
           SCENARIO(threads_query_and_override_while_one_forks))
