// calls          times each call that reads the kernel, in a loop and seldom, beside os_physical_memory.
// calls --marks  makes each between two marks that strace can see.

#include <oslimits.hpp>

#include "../measure.hpp"

static char text[4096];

#define CALL(function, ...) {#function, [] { function(__VA_ARGS__); }}
#define TO_TEXT(function, ...) CALL(function, __VA_ARGS__, text, sizeof text, nullptr)

static const std::pair<const char*, void (*)()> CALLS[] = {
    CALL(os_physical_memory, ),
    CALL(os_available_memory, ),
    CALL(os_active_processor_count, ),
    CALL(oslimits_available_memory_with_cache, ),
    CALL(oslimits_memory_headroom, ),
    CALL(oslimits_cpu_quota, ),
    CALL(oslimits_processor_count_override, ),
    CALL(oslimits_memory_throttle_limit, ),
    CALL(oslimits_memory_throttle_left, ),
    CALL(oslimits_address_space_limit, ),
    CALL(oslimits_swap_left, ),
    CALL(oslimits_host_memory, ),
    CALL(oslimits_host_available_memory, ),
    CALL(oslimits_host_processor_count, ),
    CALL(oslimits_heap_guard_room, ),
    {"one figure of the process's own cgroup", [] { oslimits::figure(OSLIMITS_FIGURE_MEMORY_USAGE, 0); }},
    {"one figure of the limiting level", [] { oslimits::figure(OSLIMITS_FIGURE_MEMORY_USAGE); }},
    CALL(oslimits_cgroup_version, OSLIMITS_CONTROLLER_MEMORY),
    TO_TEXT(oslimits_cgroup_path, OSLIMITS_CONTROLLER_MEMORY),
    TO_TEXT(oslimits_cgroup_directory, OSLIMITS_CONTROLLER_MEMORY, 0),
    TO_TEXT(oslimits_cpuset_format, OSLIMITS_CPUSET_EFFECTIVE_CPUS),
    {"oslimits_snapshot_take", [] { oslimits::snapshot(); }},
    {"the crash log's report", [] { oslimits_report_format(OSLIMITS_REPORT_CRASH_LOG, text, sizeof text, nullptr); }},
    {"the report of the settings", [] { oslimits_report_format(OSLIMITS_REPORT_SETTINGS, text, sizeof text, nullptr); }},
    {"oslimits_plan_make", [] { require(oslimits::Planner().make(), "make a plan"); }},
    {"oslimits_events_read", [] { static oslimits::Events events; events.read(); }},
};

int main(int argc, char**) {
  std::vector<Case> in_a_loop, apart;
  for (auto [name, call] : CALLS) {
    if (argc > 1) mark(name, call);
    in_a_loop.push_back({name, timed(call)});
    apart.push_back({name, seldom(call)});
  }
  if (argc > 1) return 0;
  print_heading("each call in a loop");
  compare(in_a_loop, 2e6, 51);
  print_heading("each call, 30 ms apart");
  compare(apart, 0, 51);
}
