// peers          times our queries beside those of glibc, libuv, Rust and an embedded OpenJDK.
// peers --marks  makes each call once, uncached, between two marks that strace can see.

#include <jni.h>
#include <oslimits.h>
#include <unistd.h>
#include <uv.h>

#include "measure.hpp"

extern "C" size_t rust_available_parallelism();
extern "C" jint JVM_ActiveProcessorCount();

static void start_jvm() {
  JavaVMOption options[] = {{const_cast<char*>("-Xint"), nullptr}, {const_cast<char*>("-Xmx32m"), nullptr}};
  JavaVMInitArgs arguments = {JNI_VERSION_21, 2, options, JNI_FALSE};
  JavaVM* vm;
  void* environment;
  require(JNI_CreateJavaVM(&vm, &environment, &arguments) == JNI_OK, "start a JVM");
}

// Ours comes first in each group.
static std::vector<std::vector<Case>> groups() {
  return {
      {{"`os_active_processor_count`", timed([] { os_active_processor_count(); })},
       {"OpenJDK `JVM_ActiveProcessorCount`", timed([] { JVM_ActiveProcessorCount(); })},
       {"glibc `sysconf(_SC_NPROCESSORS_ONLN)`", timed([] { sysconf(_SC_NPROCESSORS_ONLN); })},
       {"libuv `uv_available_parallelism`", timed([] { uv_available_parallelism(); })},
       {"Rust `available_parallelism`", timed([] { rust_available_parallelism(); })},
       {"ours after a refresh", timed([] { oslimits_refresh(), os_active_processor_count(); })}},
      {{"`os_physical_memory`", timed([] { os_physical_memory(); })},
       {"glibc `sysconf(_SC_PHYS_PAGES)`", timed([] { sysconf(_SC_PHYS_PAGES); })},
       {"libuv `uv_get_constrained_memory`", timed([] { uv_get_constrained_memory(); })},
       {"ours after a refresh", timed([] { oslimits_refresh(), os_physical_memory(); })}},
      {{"`os_available_memory`", timed([] { os_available_memory(); })},
       {"glibc `sysconf(_SC_AVPHYS_PAGES)`", timed([] { sysconf(_SC_AVPHYS_PAGES); })},
       {"libuv `uv_get_available_memory`", timed([] { uv_get_available_memory(); })},
       {"ours after a refresh", timed([] { oslimits_refresh(), os_available_memory(); })}},
  };
}

static void mark(const Case& call) {
  call.batch(1);
  // Longer than we or OpenJDK cache anything.
  usleep(50000);
  require(access(("begin " + call.name).c_str(), F_OK) < 0, "mark a call");
  call.batch(1);
  require(access("end", F_OK) < 0, "mark a call");
}

int main(int argc, char**) {
  start_jvm();
  if (argc == 1) print_heading(("beside peers, with libuv " + std::string(uv_version_string())).c_str());
  for (const std::vector<Case>& group : groups()) {
    if (argc == 1) {
      compare(group);
    } else {
      std::for_each(group.begin(), group.end() - 1, mark);
    }
  }
  // Returning would run destructors under the JVM's threads.
  _exit(0);
}
