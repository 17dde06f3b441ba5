// hotspot --start BASELINE_JDK PORT_JDK  times the start of both.
// hotspot --calls BASELINE_JDK PORT_JDK  times OSContainer's and the MXBean's calls in both.
// hotspot --guard PORT_JDK CLASSES       times healthy programs without the heap guard and with it.

#include <dlfcn.h>
#include <fcntl.h>
#include <jni.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "../measure.hpp"

static const std::vector<std::string> CALLS = {
    "os::physical_memory", "os::available_memory", "os::active_processor_count",
    "OSContainer::container_type", "OSContainer::memory_limit_in_bytes",
    "OSContainer::memory_and_swap_limit_in_bytes", "OSContainer::memory_soft_limit_in_bytes",
    "OSContainer::memory_usage_in_bytes", "OSContainer::memory_max_usage_in_bytes",
    "OSContainer::rss_usage_in_bytes", "OSContainer::cache_usage_in_bytes",
    "OSContainer::active_processor_count", "OSContainer::cpu_cpuset_cpus",
    "OSContainer::cpu_cpuset_memory_nodes", "OSContainer::cpu_quota", "OSContainer::cpu_period",
    "OSContainer::cpu_shares", "OSContainer::pids_max", "OSContainer::pids_current",
    "getTotalMemorySize", "getFreeMemorySize", "getTotalSwapSpaceSize", "getFreeSwapSpaceSize",
    "getCpuLoad", "getProcessCpuLoad"};

static void outwait_the_caches() { usleep(35000); }

// libjvm does not export these functions, but its symbol table has them.
static std::map<std::string, char*> functions(const std::string& library, void* exported) {
  Dl_info loaded;
  require(dladdr(exported, &loaded) && setenv("LIBJVM", library.c_str(), 1) == 0, "find libjvm");
  FILE* symbols = popen("nm -C \"$LIBJVM\" | grep -E ' [tT] (os|OSContainer)::[a-z_]+\\(\\)$'", "r");
  std::map<std::string, char*> found;
  char name[200];
  for (size_t offset; std::fscanf(symbols, "%zx %*c %199[^(]()", &offset, name) == 2;) {
    found[name] = static_cast<char*>(loaded.dli_fbase) + offset;
  }
  require(pclose(symbols) == 0, "list libjvm's symbols");
  return found;
}

// Starts a JVM in this process, and returns CALLS in it.
static std::vector<Batch> start_jvm(const std::string& jdk) {
  std::string library = jdk + "/lib/server/libjvm.so";
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL);
  require(handle, "load libjvm");
  void* create = dlsym(handle, "JNI_CreateJavaVM");
  auto native = functions(library, create);
  JavaVM* vm;
  JNIEnv* env;
  JavaVMInitArgs arguments = {JNI_VERSION_10, 0, nullptr, false};
  require(reinterpret_cast<decltype(&JNI_CreateJavaVM)>(create)(&vm, reinterpret_cast<void**>(&env), &arguments) == 0,
          "start the JVM");
  jclass factory = env->FindClass("java/lang/management/ManagementFactory");
  jobject bean = env->CallStaticObjectMethod(
      factory, env->GetStaticMethodID(factory, "getOperatingSystemMXBean", "()Ljava/lang/management/OperatingSystemMXBean;"));

  std::vector<Batch> calls;
  for (const std::string& name : CALLS) {
    auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
    if (has("::")) {
      auto function = reinterpret_cast<void* (*)()>(native.at(name));
      calls.push_back(has("cpuset") ? timed([=] { free(function()); }) : timed(function));
    } else {
      jmethodID method = env->GetMethodID(env->GetObjectClass(bean), name.c_str(), has("Load") ? "()D" : "()J");
      calls.push_back(has("Load") ? timed([=] { env->CallDoubleMethod(bean, method); })
                                  : timed([=] { env->CallLongMethod(bean, method); }));
    }
    calls.back()(1);
    require(!env->ExceptionCheck(), "call the MXBean");
  }
  return calls;
}

// A JVM in a child, as one process cannot hold two.
class Child {
 public:
  explicit Child(const char* jdk) {
    require(pipe(requests_) == 0 && pipe(replies_) == 0, "make a pipe");
    bool is_child = fork() == 0;
    close(requests_[is_child ? 1 : 0]);
    close(replies_[is_child ? 0 : 1]);
    if (!is_child) return;
    std::vector<Batch> calls = start_jvm(jdk);
    for (Request request; read(requests_[0], &request, sizeof request) > 0;) {
      double nanos = calls[request.call](request.times) / request.times;
      require(write(replies_[1], &nanos, sizeof nanos) > 0, "reply");
    }
    _exit(0);
  }

  double nanos(size_t call, long times) {
    Request request = {call, times};
    double nanos;
    require(write(requests_[1], &request, sizeof request) > 0 && read(replies_[0], &nanos, sizeof nanos) > 0,
            "ask the JVM");
    return nanos;
  }

 private:
  struct Request {
    size_t call;
    long times;
  };
  int requests_[2], replies_[2];
};

// Returns its CPU time in nanoseconds.
template <typename... Words>
static double run_java(const std::string& jdk, Words... arguments) {
  if (fork() == 0) {
    for (int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(open("/dev/null", O_WRONLY), stream);
    execl((jdk + "/bin/java").c_str(), "java", arguments..., nullptr);
    _exit(1);
  }
  int status;
  rusage usage;
  require(wait3(&status, 0, &usage) > 0 && status == 0, "run java");
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 + (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

// Prints the medians of the baseline (0) and the port (1), which take turns, and of their ratio.
static void print_pair(int rounds, const std::function<double(int)>& nanos) {
  std::vector<double> samples[2], ratios;
  for (int round = 0; round < rounds; round++) {
    for (int side : {round % 2, 1 - round % 2}) samples[side].push_back(nanos(side));
    ratios.push_back(samples[1].back() / samples[0].back());
  }
  std::printf(" %.2f | %.2f | %.3f |", quantile(samples[0], 0.5) / 1e3, quantile(samples[1], 0.5) / 1e3,
              quantile(ratios, 0.5));
}

static void compare_starts(char** jdks, int rounds) {
  std::printf("\n| µs | baseline | port | ratio |\n| --- | ---: | ---: | ---: |\n| `java -version` |");
  std::fflush(stdout);
  print_pair(rounds * 7, [&](int side) { return timed([&] { run_java(jdks[side], "-version"); })(1); });
  std::printf("\n");
}

static void compare_guard(char** paths, int rounds) {
  std::printf("\n| µs of CPU | -XX:-UseHeapGuard | guarded | ratio |\n| --- | ---: | ---: | ---: |\n");
  for (const char* collector : {"-XX:+UseSerialGC", "-XX:+UseParallelGC", "-XX:+UseG1GC"}) {
    for (const char* workload : {"garbage:2000", "cache:100"}) {
      std::printf("| `%s`, %s |", collector, workload);
      std::fflush(stdout);
      print_pair(rounds, [&](int side) {
        const char* guard = side == 0 ? "-XX:-UseHeapGuard" : "-XX:+UseHeapGuard";
        return run_java(paths[0], guard, collector, "-cp", paths[1], "Workloads", workload);
      });
      std::printf("\n");
    }
  }
}

static void compare_calls(char** jdks, int rounds) {
  std::printf("\n| µs | in a loop: baseline | port | ratio | after 35 ms: baseline | port | ratio |\n"
              "| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n");
  std::fflush(stdout);
  Child jvms[] = {Child(jdks[0]), Child(jdks[1])};
  for (size_t call = 0; call < CALLS.size(); call++) {
    std::printf("| `%s` |", CALLS[call].c_str());
    print_pair(rounds, [&](int side) { return jvms[side].nanos(call, 20); });
    print_pair(rounds, [&](int side) {
      outwait_the_caches();
      return jvms[side].nanos(call, 1);
    });
    std::printf("\n");
  }
}

int main(int argc, char** argv) {
  require(argc == 4, "run without --start, --calls or --guard, and two paths");
  const int rounds = std::getenv("ROUNDS") ? std::max(1, std::atoi(std::getenv("ROUNDS"))) : 21;
  const std::string mode = argv[1];
  (mode == "--start" ? compare_starts : mode == "--guard" ? compare_guard : compare_calls)(argv + 2, rounds);
}
