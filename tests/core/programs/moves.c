/* How soon a move to another cgroup is noticed, and how seldom the library looks for one. The process
 * starts in `old`, with 512 MiB and 2 CPUs. `new` has 64 MiB and 1 CPU, and `free` has no limit. */

#include "../../support/programs/scenarios.h"

#include <oslimits.h>
#include <sys/wait.h>

#include "../../support/programs/stopped_clock.h"

#define MILLIS 1000000ull
/* How far apart the queries are: every answer has just expired. */
#define STEP 20

static int looks;

static void count_looks(void *context, int level, const char *message) {
  (void)context, (void)level;
  looks += strstr(message, "/proc/self/cgroup") != NULL;
}

static void run(const char *command) { CHECK_EQUAL(system(command), 0); }

static void move_to(const char *cgroup) {
  FILE *membership = fopen("proc/self/cgroup", "w");
  CHECK(fprintf(membership, "0::/%s\n", cgroup) > 0 && fclose(membership) == 0);
}

static uint64_t mebibytes_after_a_step(void) {
  stopped_at += STEP * MILLIS;
  os_available_memory(), os_active_processor_count();
  return os_physical_memory() / MIB(1);
}

static void stay(int millis) {
  for (int passed = 0; passed < millis; passed += STEP) mebibytes_after_a_step();
}

static void start_in(const char *cgroup) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  move_to(cgroup);
  if (getenv("KEEP_DESCRIPTORS")) CHECK_OK(oslimits_descriptors_keep());
  oslimits_log_callback_set(count_looks, NULL);
  CHECK_OK(oslimits_log_level_set(OSLIMITS_LOG_TRACE));
  stopped_at = 1;
  mebibytes_after_a_step();
}

/* Ends just after a look, so that the next is nearly a second away. */
static void settle_in(const char *cgroup) {
  start_in(cgroup);
  stay(3000);
  for (looks = 0; looks == 0;) mebibytes_after_a_step();
}

static int millis_until(uint64_t mebibytes) {
  int millis = STEP;
  while (mebibytes_after_a_step() != mebibytes && millis < 5000) millis += STEP;
  return millis;
}

static void a_settled_process_looks_once_a_second(void) {
  settle_in("old");
  looks = 0;
  stay(10000);
  CHECK_EQUAL(looks, 10);
}

static void a_move_is_noticed_within_the_time_that_the_process_had_stayed(void) {
  int longest = 0;
  start_in("new");
  for (int stayed = 0; stayed < 4000; stayed += STEP) {
    move_to("old");
    millis_until(512);
    stay(stayed);
    move_to("new");
    int millis = millis_until(64);
    CHECK(millis <= stayed + 20 && millis <= 1000);
    CHECK_EQUAL(os_active_processor_count(), 1);
    if (millis > longest) longest = millis;
  }
  CHECK(longest > 900);
}

static void a_refresh_notices_a_move_and_starts_the_count_again(void) {
  settle_in("old");
  move_to("new");
  CHECK_EQUAL(mebibytes_after_a_step(), 512);
  oslimits_refresh();
  CHECK_EQUAL(os_physical_memory(), MIB(64));
  stay(3000);
  oslimits_refresh();
  os_physical_memory();
  move_to("old");
  CHECK_EQUAL(millis_until(512), STEP);
}

static void a_child_starts_the_count_again(void) {
  settle_in("old");
  if (fork() == 0) {
    CHECK_EQUAL(mebibytes_after_a_step(), 512);
    move_to("new");
    CHECK_EQUAL(millis_until(64), STEP);
    exit(any_check_failed);
  }
  int status;
  CHECK(wait(&status) > 0 && status == 0);
}

static void limits_stay_fresh_and_a_change_causes_a_look(void) {
  settle_in("old");
  run("echo 314572800 >cg/old/memory.max");
  CHECK_EQUAL(millis_until(300), STEP);
  stay(3000);
  move_to("new");
  run("echo max >cg/old/memory.max");
  CHECK_EQUAL(millis_until(64), STEP);
}

static void a_vanished_file_causes_a_look_even_if_it_set_no_limit(void) {
  settle_in("free");
  move_to("new");
  run("rm -r cg/free");
  CHECK_EQUAL(millis_until(64), STEP);
}

static void a_figure_is_not_lost_with_the_old_cgroup(void) {
  int64_t limit = 0;
  char cpus[8] = "";
  settle_in("old");
  move_to("new");
  run("rm -r cg/old");
  CHECK_OK(oslimits_figure_read(OSLIMITS_FIGURE_MEMORY_LIMIT, 0, &limit));
  CHECK_EQUAL(limit, MIB(64));

  run("echo 3 >cg/new/cpuset.cpus && echo 5 >cg/free/cpuset.cpus");
  CHECK_OK(oslimits_cpuset_format(OSLIMITS_CPUSET_CPUS, cpus, sizeof cpus, NULL));
  settle_in("new");
  move_to("free");
  run("rm -r cg/new");
  CHECK_OK(oslimits_cpuset_format(OSLIMITS_CPUSET_CPUS, cpus, sizeof cpus, NULL));
  CHECK_EQUAL(atoi(cpus), 5);
}

static void a_file_that_was_never_there_causes_no_look(void) {
  int64_t limit = 0;
  char cpus[8];
  settle_in("old");
  for (int round = 0; round < 3; round++) {
    looks = 0;
    CHECK_OK(oslimits_figure_read(OSLIMITS_FIGURE_TASK_LIMIT, OSLIMITS_LEVEL_LIMITING, &limit));
    CHECK_EQUAL(limit, OSLIMITS_UNSUPPORTED);
    CHECK_EQUAL(oslimits_cpuset_format(OSLIMITS_CPUSET_CPUS, cpus, sizeof cpus, NULL), OSLIMITS_ERROR_UNSUPPORTED);
    /* The first call for a controller has to find its cgroup. */
    CHECK(round == 0 || looks == 0);
    stay(100);
  }
}

static void a_snapshot_looks_once_and_the_queries_follow_it(void) {
  oslimits_snapshot snapshot = {.size = sizeof snapshot};
  settle_in("old");
  CHECK_OK(oslimits_snapshot_take(&snapshot));
  looks = 0;
  CHECK_OK(oslimits_snapshot_take(&snapshot));
  CHECK_EQUAL(looks, 1);
  move_to("new");
  CHECK_OK(oslimits_snapshot_take(&snapshot));
  CHECK_EQUAL(snapshot.physical_memory, MIB(64));
  CHECK_EQUAL(millis_until(64), STEP);
}

static void events_and_the_heap_guard_look_each_time(void) {
  oslimits_events events = {.size = sizeof events};
  uint32_t changes = 0;
  CHECK_OK(oslimits_events_open(&events, 0));
  settle_in("old");
  move_to("new");
  CHECK_OK(oslimits_events_read(&events, &changes));
  CHECK(changes & OSLIMITS_CHANGE_CGROUP);
  CHECK_EQUAL(os_physical_memory(), MIB(64));

  settle_in("new");
  move_to("old");
  CHECK(oslimits_heap_guard_room() > (int64_t)MIB(64));
}

static void an_answer_is_no_newer_than_the_limits_that_it_took_from_another(void) {
  start_in("old");
  run("echo 500000 100000 >cg/old/cpu.max");
  stopped_at += 18 * MILLIS;
  CHECK_EQUAL(oslimits_detected_processor_count(), 2);
  stopped_at += 2 * MILLIS;
  CHECK_EQUAL(oslimits_detected_processor_count(), 5);
}

RUN_ONE_OF(SCENARIO(a_settled_process_looks_once_a_second),
           SCENARIO(a_move_is_noticed_within_the_time_that_the_process_had_stayed),
           SCENARIO(a_refresh_notices_a_move_and_starts_the_count_again), SCENARIO(a_child_starts_the_count_again),
           SCENARIO(limits_stay_fresh_and_a_change_causes_a_look),
           SCENARIO(a_vanished_file_causes_a_look_even_if_it_set_no_limit),
           SCENARIO(a_figure_is_not_lost_with_the_old_cgroup), SCENARIO(a_file_that_was_never_there_causes_no_look),
           SCENARIO(a_snapshot_looks_once_and_the_queries_follow_it),
           SCENARIO(events_and_the_heap_guard_look_each_time),
           SCENARIO(an_answer_is_no_newer_than_the_limits_that_it_took_from_another))
