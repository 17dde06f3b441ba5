// Each query against the least that it could cost: when cached a clock read, and the first time
// the system calls for its files.

#include <fcntl.h>
#include <oslimits.hpp>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <set>
#include <thread>

#include "../measure.hpp"

struct Query {
  std::string name;
  void (*call)();
  clockid_t clock;
  bool reads_affinity;
};

static const Query QUERIES[] = {
    {"processor count", [] { os_active_processor_count(); }, CLOCK_MONOTONIC_COARSE, true},
    {"physical memory", [] { os_physical_memory(); }, CLOCK_MONOTONIC_COARSE, false},
    {"available memory", [] { os_available_memory(); }, CLOCK_MONOTONIC, false},
};

// The files that a first query tries to read, each once, as its log names them.
static std::set<std::string> files_of(const Query& query) {
  struct Paths {
    char text[1 << 16];
  };
  Paths paths = in_child<Paths>([&] {
    static Paths seen;
    oslimits_log_callback_set(
        [](void*, int level, const char* message) {
          const char* path = std::strchr(message, '/');
          if (level != OSLIMITS_LOG_TRACE || !path) return;
          std::strcat(std::strncat(seen.text, path, std::strcspn(path, ": ")), " ");
        },
        nullptr);
    oslimits::Options options;
    require(options.parse("-Xlog:os+container=trace") && options.apply(), "turn on the log");
    query.call();
    return seen;
  });
  std::set<std::string> files;
  for (char* path = std::strtok(paths.text, " "); path; path = std::strtok(nullptr, " ")) files.insert(path);
  return files;
}

// One open, read and close for each file. Only mountinfo takes more than one read.
static Case bare(const Query& query) {
  std::set<std::string> files = files_of(query);
  return {"bare calls for its " + std::to_string(files.size()) + " files", timed([=] {
            char buffer[4096];
            cpu_set_t mask;
            if (query.reads_affinity) sched_getaffinity(0, sizeof mask, &mask);
            for (const std::string& file : files) {
              int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
              if (descriptor < 0) continue;
              while (read(descriptor, buffer, sizeof buffer) > 0 && file == "/proc/self/mountinfo") {}
              close(descriptor);
            }
          })};
}

static Batch beside_other_threads(Batch batch) {
  return [=](long times) {
    std::atomic<bool> done(false);
    std::vector<std::thread> others;
    for (int i = 1; i < std::max(2, os_active_processor_count()); i++) {
      others.emplace_back([&] { while (!done) batch(1000); });
    }
    double nanos = batch(times);
    done = true;
    for (std::thread& other : others) other.join();
    return nanos;
  };
}

int main() {
  // First, while this process has no answers for its children to inherit.
  print_heading("the first query of a process");
  for (const Query& query : QUERIES) {
    Case least = bare(query);
    compare({{least.name, once_in_each_child(least.batch)},
             {query.name, once_in_each_child(timed(query.call))}}, 2e5);
  }
  print_heading("a cached query");
  for (const Query& query : QUERIES) {
    static void (*volatile read_clock)();
    static clockid_t clock;
    clock = query.clock;
    read_clock = [] { timespec now; clock_gettime(clock, &now); };
    compare({{clock == CLOCK_MONOTONIC ? "fine clock" : "coarse clock", timed(read_clock)},
             {query.name, timed(query.call)},
             {query.name + ", on every CPU at once", beside_other_threads(timed(query.call))}});
  }
}
