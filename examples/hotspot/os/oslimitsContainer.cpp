// OSContainer on oslimits. The log's wording is what HotSpot's container tests look for.

#include "precompiled.hpp"
#include "oslimits/oslimitsContainer.hpp"

#include "gc/shared/gc_globals.hpp"
#include "logging/log.hpp"
#include "logging/logConfiguration.hpp"
#include "osContainer_linux.hpp"
#include "runtime/globals.hpp"
#include "runtime/os.hpp"

STATIC_ASSERT(OSLIMITS_UNSUPPORTED == OSCONTAINER_ERROR);

bool OSContainer::_is_initialized;
bool OSContainer::_is_containerized;

static const uint32_t OWN_CGROUP = 0;
static const jlong DEFAULT_SHARES = 1024, DEFAULT_WEIGHT = 100;

// Read once, as a process can move to another cgroup, but not to another version of cgroups.
static int cgroup_version;

static bool is_tracing() { return log_is_enabled(Trace, os, container); }

static void forward_log(void*, int level, const char* message) {
  LogLevelType ours = level == OSLIMITS_LOG_TRACE   ? LogLevel::Trace
                      : level == OSLIMITS_LOG_DEBUG ? LogLevel::Debug
                                                    : LogLevel::Info;
  Log(os, container)::write(ours, "%s", message);
}

static int log_level() {
  if (is_tracing()) return OSLIMITS_LOG_TRACE;
  if (log_is_enabled(Debug, os, container)) return OSLIMITS_LOG_DEBUG;
  return log_is_enabled(Info, os, container) ? OSLIMITS_LOG_INFO : OSLIMITS_LOG_OFF;
}

static int as_switch(bool flag) { return flag ? OSLIMITS_SWITCH_ON : OSLIMITS_SWITCH_OFF; }

static jlong logged(const char* name, jlong value) {
  log_trace(os, container)("%s is: " JLONG_FORMAT, name, value);
  return value;
}

static char* logged(const char* name, char* list) {
  if (list != nullptr) log_trace(os, container)("%s is: %s", name, list);
  return list;
}

void OSContainer::init() {
  log_trace(os, container)("Initializing Container Support, on oslimits %s", oslimits_version());
  // A JVM takes its settings from its own flags alone.
  oslimits_variables_ignore();
  oslimits_options options = {sizeof options};
  options.active_processor_count = ActiveProcessorCount;
  options.use_container_support = as_switch(UseContainerSupport);
  options.use_container_cpu_shares = as_switch(UseContainerCpuShares);
  options.prefer_container_quota = as_switch(PreferContainerQuotaForCPUCount);
  options.log_level = log_level();
  oslimits_log_callback_set(forward_log, nullptr);
  oslimits_options_apply(&options);
  // For `jcmd VM.log`.
  LogConfiguration::register_update_listener([] { oslimits_log_level_set(log_level()); });
  oslimits_descriptors_keep();

  _is_initialized = true;
  if (!UseContainerSupport) {
    log_trace(os, container)("Container Support not enabled");
    return;
  }
  cgroup_version = oslimits_cgroup_version(OSLIMITS_CONTROLLER_MEMORY);
  if (cgroup_version == 0) cgroup_version = oslimits_cgroup_version(OSLIMITS_CONTROLLER_CPU);
  // JDK 17 calls a process in any cgroup containerized, as the cgroup may get limits later. For the rule
  // of later JDKs, use `is_containerized` of the snapshot.
  _is_containerized = cgroup_version != 0;
  if (!_is_containerized) return;

  if (log_is_enabled(Debug, os, container)) {
    memory_limit_in_bytes();
    cpu_quota();
    cpu_period();
    cpu_shares();
    active_processor_count();
  }
}

julong Oslimits::physical_memory() {
  julong bytes = os_physical_memory();
  log_trace(os)("physical memory: " JULONG_FORMAT, bytes);
  return bytes;
}

julong Oslimits::available_memory() {
  julong bytes = os_available_memory();
  log_trace(os)("available memory: " JULONG_FORMAT, bytes);
  return bytes;
}

int Oslimits::processor_count() {
  int count = os_active_processor_count();
  log_trace(os)("active processor count%s: %d", ActiveProcessorCount > 0 ? " set by user" : "", count);
  return count;
}

jlong Oslimits::figure(int figure, uint32_t level) {
  int64_t value = OSLIMITS_UNSUPPORTED;
  oslimits_figure_read(figure, level, &value);
  return value;
}

char* Oslimits::cpuset(int list) {
  return text([list](char* buffer, size_t size, size_t* needed) {
    return oslimits_cpuset_format(list, buffer, size, needed);
  });
}

const char* OSContainer::container_type() { return cgroup_version == 1 ? "cgroupv1" : "cgroupv2"; }

jlong OSContainer::memory_limit_in_bytes() {
  uint64_t limit = oslimits_memory_limit();
  if (limit != UINT64_MAX) return logged("Memory Limit", limit);
  if (log_is_enabled(Debug, os, container)) {
    jlong written = Oslimits::figure(OSLIMITS_FIGURE_MEMORY_LIMIT, OWN_CGROUP);
    log_debug(os, container)("container memory limit %s: " JLONG_FORMAT ", using host value " UINT64_FORMAT,
                             written < 0 ? "unlimited" : "ignored", written, os_physical_memory());
  }
  return logged("Memory Limit", OSLIMITS_UNLIMITED);
}

jlong OSContainer::memory_and_swap_limit_in_bytes() {
  jlong limit = logged("Memory and Swap Limit", Oslimits::figure(OSLIMITS_FIGURE_MEMORY_AND_SWAP_LIMIT));
  if (cgroup_version == 2 || limit == OSLIMITS_UNLIMITED) return limit;
  // HotSpot treats a limit that is above the machine's memory and swap as no limit.
  if (limit >= jlong(os::Linux::physical_memory() + os::Linux::host_swap())) return OSLIMITS_UNLIMITED;
  if (Oslimits::figure(OSLIMITS_FIGURE_SWAPPINESS) != 0) return limit;
  limit = memory_limit_in_bytes();
  log_trace(os, container)("Memory and Swap Limit has been reset to " JLONG_FORMAT " because swappiness is 0", limit);
  return limit;
}

jlong OSContainer::memory_soft_limit_in_bytes() {
  return logged("Memory Soft Limit", Oslimits::figure(OSLIMITS_FIGURE_MEMORY_SOFT_LIMIT, OWN_CGROUP));
}

jlong OSContainer::memory_usage_in_bytes() {
  return logged("Memory Usage", Oslimits::figure(OSLIMITS_FIGURE_MEMORY_USAGE));
}

jlong OSContainer::memory_max_usage_in_bytes() {
  return logged("Maximum Memory Usage", Oslimits::figure(OSLIMITS_FIGURE_MEMORY_PEAK));
}

jlong OSContainer::rss_usage_in_bytes() {
  return logged("RSS usage", Oslimits::figure(OSLIMITS_FIGURE_MEMORY_ANONYMOUS));
}

jlong OSContainer::cache_usage_in_bytes() {
  return logged("Cache usage", Oslimits::figure(OSLIMITS_FIGURE_MEMORY_CACHE));
}

// This count ignores -XX:ActiveProcessorCount, because the crash log prints the two side by side.
int OSContainer::active_processor_count() {
  int count = oslimits_detected_processor_count();
  log_trace(os, container)("OSContainer::active_processor_count: %d", count);
  return count;
}

char* OSContainer::cpu_cpuset_cpus() { return logged("cpuset.cpus", Oslimits::cpuset(OSLIMITS_CPUSET_CPUS)); }

char* OSContainer::cpu_cpuset_memory_nodes() {
  return logged("cpuset.mems", Oslimits::cpuset(OSLIMITS_CPUSET_NODES));
}

int OSContainer::cpu_quota() {
  return logged("CPU Quota", MIN2<jlong>(Oslimits::figure(OSLIMITS_FIGURE_CPU_QUOTA), max_jint));
}

int OSContainer::cpu_period() { return logged("CPU Period", Oslimits::figure(OSLIMITS_FIGURE_CPU_PERIOD)); }

// HotSpot reports the default shares as -1, which means that none are set.
int OSContainer::cpu_shares() {
  if (cgroup_version == 2 && Oslimits::figure(OSLIMITS_FIGURE_CPU_WEIGHT, OWN_CGROUP) == DEFAULT_WEIGHT) {
    return logged("CPU Shares", OSLIMITS_UNLIMITED);
  }
  jlong shares = logged("CPU Shares", Oslimits::figure(OSLIMITS_FIGURE_CPU_SHARES, OWN_CGROUP));
  return cgroup_version == 1 && shares == DEFAULT_SHARES ? OSLIMITS_UNLIMITED : shares;
}

jlong OSContainer::pids_max() {
  jlong limit = Oslimits::figure(OSLIMITS_FIGURE_TASK_LIMIT);
  if (limit != OSLIMITS_UNLIMITED) return logged("Maximum number of tasks", limit);
  log_trace(os, container)("Maximum number of tasks is: max");
  return limit;
}

jlong OSContainer::pids_current() {
  return logged("Current number of tasks", Oslimits::figure(OSLIMITS_FIGURE_TASKS));
}

void OSContainer::print_version_specific_info(outputStream* out) {
  auto print = [out](int figure, const char* label) { print_container_helper(out, Oslimits::figure(figure), label); };
  if (cgroup_version == 1) {
    print(OSLIMITS_FIGURE_KERNEL_MEMORY_LIMIT, "kernel_memory_limit_in_bytes");
    print(OSLIMITS_FIGURE_KERNEL_MEMORY_USAGE, "kernel_memory_usage_in_bytes");
    print(OSLIMITS_FIGURE_KERNEL_MEMORY_PEAK, "kernel_memory_max_usage_in_bytes");
  } else {
    print(OSLIMITS_FIGURE_SWAP_USAGE, "memory_swap_current_in_bytes");
    print(OSLIMITS_FIGURE_SWAP_LIMIT, "memory_swap_max_limit_in_bytes");
  }
}

void OSContainer::print_container_helper(outputStream* out, jlong bytes, const char* label) {
  if (bytes < 0) {
    out->print_cr("%s: %s", label, bytes == OSLIMITS_UNLIMITED ? "unlimited" : "not supported");
  } else {
    bool scaled = bytes >= 1024;
    out->print_cr("%s: " JLONG_FORMAT "%s", label, scaled ? bytes / 1024 : bytes, scaled ? " k" : "");
  }
}
