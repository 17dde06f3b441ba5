// peers          times our queries beside those of libuv, Rust and an embedded OpenJDK: a process's first,
//                then so seldom that nothing is cached, as a VM makes them, and then in a loop.
// peers MILLIS   times them only that far apart.
// peers --marks  makes each call between two marks that strace can see.

#include <jni.h>
#include <oslimits.hpp>
#include <unistd.h>
#include <uv.h>

#include <thread>

#include "../measure.hpp"

extern "C" size_t rust_available_parallelism();
extern "C" jint JVM_ActiveProcessorCount();

static JavaVM* vm;

static void start_jvm() {
  JavaVMOption options[] = {{const_cast<char*>("-Xint"), nullptr}, {const_cast<char*>("-Xmx32m"), nullptr}};
  JavaVMInitArgs arguments = {JNI_VERSION_21, 2, options, JNI_FALSE};
  void* environment;
  require(JNI_CreateJavaVM(&vm, &environment, &arguments) == JNI_OK, "start a JVM");
}

struct Call {
  std::string name;
  void (*make)();
  bool keeps_descriptors;
};

static std::vector<Call> ours(const std::string& name, void (*make)(), std::vector<Call> peers) {
  peers.push_back({name, make, false});
  peers.push_back({name + ", kept", make, true});
  return peers;
}

// What the others are compared with comes first in each group.
static std::vector<std::vector<Call>> queries() {
  return {
      ours("`os_physical_memory`", [] { os_physical_memory(); },
           {{"libuv `uv_get_constrained_memory`", [] { uv_get_constrained_memory(); }, false}}),
      ours("`os_available_memory`", [] { os_available_memory(); },
           {{"libuv `uv_get_available_memory`", [] { uv_get_available_memory(); }, false}}),
      ours("`os_active_processor_count`", [] { os_active_processor_count(); },
           {{"libuv `uv_available_parallelism`", [] { uv_available_parallelism(); }, false},
            {"Rust `available_parallelism`", [] { rust_available_parallelism(); }, false},
            {"OpenJDK `JVM_ActiveProcessorCount`", [] { JVM_ActiveProcessorCount(); }, false}}),
  };
}

// Keeps descriptors during `measure`, if the call is meant to have them.
static double as_meant(const Call& call, const Batch& measure) {
  require(!call.keeps_descriptors || oslimits::keep_descriptors(), "keep descriptors");
  double nanos = measure(1);
  oslimits::release_descriptors();
  return nanos;
}

static void compare_seldom(const char* thread, int millis) {
  print_heading((std::to_string(millis) + " ms apart, on " + thread + ", libuv " + uv_version_string()).c_str());
  for (const std::vector<Call>& calls : queries()) {
    std::vector<Case> cases;
    for (const Call& call : calls) {
      cases.push_back({call.name, [=](long) { return as_meant(call, seldom(call.make, millis)); }});
    }
    compare(cases, 0, 101);
  }
}

static void compare_first_calls() {
  auto of_libuv = [] { uv_get_constrained_memory(), uv_get_available_memory(), uv_available_parallelism(); };
  auto of_ours = [] { os_physical_memory(), os_available_memory(), os_active_processor_count(); };
  print_heading("the first three queries of a process");
  compare({{"libuv", once_in_each_child(timed(of_libuv))}, {"ours", once_in_each_child(timed(of_ours))}}, 0);
}

static void compare_in_a_loop(const std::vector<Call>& calls) {
  std::vector<Case> cases;
  for (auto call = calls.rbegin() + 1; call != calls.rend(); ++call) cases.push_back({call->name, timed(call->make)});
  compare(cases);
}

static void print_times() {
  compare_seldom("the main thread", 30);
  std::thread([] {
    void* environment;
    require(vm->AttachCurrentThread(&environment, nullptr) == JNI_OK, "attach a thread to the JVM");
    compare_seldom("another thread", 30);
    vm->DetachCurrentThread();
  }).join();
  print_heading("in a loop");
  for (const std::vector<Call>& calls : queries()) compare_in_a_loop(calls);
}

int main(int argc, char** argv) {
  // While this process has no answers for its children to inherit.
  if (argc == 1) compare_first_calls();
  start_jvm();
  if (argc == 1) {
    print_times();
  } else if (int millis = std::atoi(argv[1])) {
    compare_seldom("the main thread", millis);
  } else {
    for (const std::vector<Call>& calls : queries()) {
      for (const Call& call : calls) as_meant(call, [&](long) { return mark(call.name, call.make), 0; });
    }
  }
  // Returning would run destructors under the JVM's threads.
  _exit(0);
}
