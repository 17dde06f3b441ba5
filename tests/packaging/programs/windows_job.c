/* The library on a simulated Windows, in a job whose limits change. */

#include <errno.h>
#include <oslimits.h>

#include "check.h"
#include "simulated_windows.h"

#define CHECK_ANSWERS(physical_mib, available_mib, cpus)    \
  do {                                                      \
    oslimits_refresh();                                     \
    CHECK_EQUAL(os_physical_memory(), MIB(physical_mib));   \
    CHECK_EQUAL(os_available_memory(), MIB(available_mib)); \
    CHECK_EQUAL(os_active_processor_count(), cpus);         \
  } while (0)

#define CHECK_COUNT(cpus) (oslimits_refresh(), CHECK_EQUAL(os_active_processor_count(), cpus))

static struct simulation state;

/* `docker run --memory 512m --cpus 2`, where this process has 100 of the job's 300 MiB. */
static void enter_a_container(void) {
  state = HOST;
  state.limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_JOB_MEMORY;
  state.limits.JobMemoryLimit = MIB(512);
  state.limits.ProcessMemoryLimit = MIB(256);
  state.rate.flags = RATE_ENABLE | RATE_HARD_CAP;
  state.rate.value = 1666;
  state.job_commit.now = MIB(300);
  state.job_commit.peak = MIB(400);
  own_commit = MIB(100);
  oslimits_options_reset();
  CHECK_ANSWERS(512, 212, 2);
}

static void apply(const char *text, uint64_t memory_limit) {
  oslimits_options options = {.size = sizeof options, .memory_limit = memory_limit};
  CHECK_OK(oslimits_options_parse(&options, text, NULL, 0));
  CHECK_OK(oslimits_options_apply(&options));
}

static void without_limits_the_host_shows(void) {
  state.limits.BasicLimitInformation.LimitFlags = state.rate.flags = 0;
  CHECK_ANSWERS(16384, 12288, 12);
  enter_a_container();
  state.is_in_job = FALSE;
  CHECK_ANSWERS(16384, 12288, 12);
}

static void each_limit_is_paired_with_its_own_usage(void) {
  state.limits.BasicLimitInformation.LimitFlags |= JOB_OBJECT_LIMIT_PROCESS_MEMORY;
  CHECK_ANSWERS(256, 156, 2);
  state.job_commit.now = MIB(500);
  CHECK_ANSWERS(256, 12, 2);
  state.host_available = MIB(5);
  CHECK_ANSWERS(256, 5, 2);
}

static void changes_show_without_a_refresh(void) {
  state.limits.JobMemoryLimit = MIB(1024);
  state.rate.flags = RATE_ENABLE | RATE_MIN_MAX;
  state.rate.value = 5000 << 16 | 100;
  Sleep(100);
  CHECK_EQUAL(os_physical_memory(), MIB(1024));
  CHECK_EQUAL(os_available_memory(), MIB(724));
  CHECK_EQUAL(os_active_processor_count(), 6);
}

static void failed_queries_keep_the_last_limits_and_the_callers_errors(void) {
  state.failing = 1u << EXTENDED_LIMITS | 1u << CPU_RATE | 1u << MEMORY_USAGE;
  state.commit_left = MIB(150);
  errno = EDOM;
  SetLastError(1234);
  CHECK_ANSWERS(512, 150, 2);
  CHECK_EQUAL(GetLastError(), 1234);
  CHECK_EQUAL(errno, EDOM);
  state.commit_left = HOST.commit_left;
  CHECK_ANSWERS(512, 412, 2);
}

static void overrides_work_as_on_linux(void) {
  apply("-XX:ActiveProcessorCount=77", MIB(128));
  CHECK_ANSWERS(128, 28, 77);
  apply("", MIB(1024));
  CHECK_ANSWERS(512, 212, 2);
  apply("-XX:-UseContainerSupport", 0);
  CHECK_ANSWERS(16384, 12288, 12);
  apply("-XX:-UseContainerSupport", MIB(1024));
  CHECK_ANSWERS(1024, 924, 12);
}

static void the_count_covers_every_group_of_the_process(void) {
  state.cpus = 160, state.group_count = 3, state.rate.flags = RATE_ENABLE | RATE_WEIGHT;
  CHECK_COUNT(160);
  state.job_groups[0] = (GROUP_AFFINITY){.Mask = 0xff, .Group = 0};
  state.job_groups[1] = (GROUP_AFFINITY){.Mask = 0x7, .Group = 2};
  state.job_group_count = 2;
  CHECK_COUNT(11);
  state.job_group_count = 0, state.first_group = 1, state.group_count = 2;
  CHECK_COUNT(96);
  state.group_count = 1;
  CHECK_COUNT(64);
  state.rate.flags = RATE_ENABLE | RATE_HARD_CAP, state.rate.value = 500;
  CHECK_COUNT(8);
  state.mask = 0x15;
  CHECK_COUNT(3);

  oslimits_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_OK(oslimits_snapshot_take(&snapshot));
  CHECK_EQUAL(snapshot.host_processor_count, 160);
  CHECK_EQUAL(snapshot.processor_count_source.kind, OSLIMITS_SOURCE_AFFINITY);
}

static void the_snapshot_and_the_reports_follow_the_job(void) {
  oslimits_snapshot snapshot = {.size = sizeof snapshot};
  CHECK_OK(oslimits_snapshot_take(&snapshot));
  CHECK_EQUAL(snapshot.is_containerized && snapshot.is_memory_limited, true);
  CHECK_EQUAL(snapshot.physical_memory_source.kind, OSLIMITS_SOURCE_JOB);
  CHECK_EQUAL(snapshot.available_memory_source.kind, OSLIMITS_SOURCE_JOB);
  CHECK_EQUAL(snapshot.processor_count_source.kind, OSLIMITS_SOURCE_JOB);
  CHECK_EQUAL(snapshot.memory_limit, MIB(512));
  CHECK_EQUAL(snapshot.memory_usage, MIB(300));
  CHECK_EQUAL(snapshot.memory_peak, MIB(400));
  CHECK_EQUAL(snapshot.memory_headroom, MIB(212));
  CHECK_EQUAL(snapshot.quota_cpus * 1000, 1999);
  CHECK_EQUAL(snapshot.swap_usage, OSLIMITS_UNSUPPORTED);

  char text[2048];
  CHECK_OK(oslimits_report_format(OSLIMITS_REPORT_CRASH_LOG, text, sizeof text, NULL));
  CHECK_CONTAINS(text, "container_type: job object\n");
  CHECK_CONTAINS(text, "active_processor_count: 2\ncpu_quota: 1999200\ncpu_period: 1000000\n");
  CHECK_CONTAINS(text, "memory_limit_in_bytes: 524288 k\n");
  CHECK_CONTAINS(text, "memory_usage_in_bytes: 307200 k\n");
  CHECK_OK(oslimits_report_format(OSLIMITS_REPORT_SETTINGS, text, sizeof text, NULL));
  CHECK_CONTAINS(text, "Provider: job object\n");
  CHECK_CONTAINS(text, "Memory Limit: 512.00M\n");

  int64_t usage = 0;
  state.limits.BasicLimitInformation.LimitFlags |= JOB_OBJECT_LIMIT_PROCESS_MEMORY;
  oslimits_refresh();
  CHECK_OK(oslimits_figure_read(OSLIMITS_FIGURE_MEMORY_USAGE, OSLIMITS_LEVEL_LIMITING, &usage));
  CHECK_EQUAL(usage, MIB(100));
}

static void plans_follow_the_job(void) {
  oslimits_plan_request request = {.size = sizeof request, .policy = OSLIMITS_POLICY_CONTAINER};
  oslimits_plan plan = {.size = sizeof plan};
  CHECK_OK(oslimits_plan_make(&plan, &request, NULL, 0));
  CHECK_EQUAL(plan.max_heap, MIB(384));
  CHECK_EQUAL(plan.processor_count, 2);
  request.options = "-XX:+UseG1GC -XX:ParallelGCThreads=8";
  CHECK_OK(oslimits_plan_make(&plan, &request, NULL, 0));
  CHECK_EQUAL((plan.warnings & OSLIMITS_PLAN_GC_THREADS_EXCEED_QUOTA) != 0, true);
}

static void the_heap_guard_stops_short_of_the_jobs_limit(void) {
  oslimits_heap_guard guard = {.size = sizeof guard, .mode = OSLIMITS_HEAP_GUARD_CONTAINER};
  state.commit_left = MIB(100);
  oslimits_refresh();
  CHECK_EQUAL(oslimits_memory_headroom(), MIB(100));
  state.commit_left = HOST.commit_left;
  oslimits_refresh();
  CHECK_EQUAL(oslimits_memory_headroom(), MIB(212));
  CHECK_OK(oslimits_heap_guard_start(&guard));
  while (state.job_commit.now < MIB(600) && oslimits_heap_guard_charge(&guard, MIB(1))) {
    state.job_commit.now += MIB(1);
    own_commit += MIB(1);
  }
  CHECK_EQUAL(state.job_commit.now > MIB(480) && state.job_commit.now < MIB(512), true);
}

int main(void) {
  void (*const scenarios[])(void) = {
      without_limits_the_host_shows,
      each_limit_is_paired_with_its_own_usage,
      changes_show_without_a_refresh,
      failed_queries_keep_the_last_limits_and_the_callers_errors,
      overrides_work_as_on_linux,
      the_count_covers_every_group_of_the_process,
      the_snapshot_and_the_reports_follow_the_job,
      plans_follow_the_job,
      the_heap_guard_stops_short_of_the_jobs_limit,
  };
  simulate(&state);
  for (size_t index = 0; index < ARRAYSIZE(scenarios); index++) {
    enter_a_container();
    scenarios[index]();
  }
  return any_check_failed;
}
