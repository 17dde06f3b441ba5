// Times several cases in turn, round after round, so that noise falls on all alike.

#ifndef MEASURE_HPP
#define MEASURE_HPP

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

// Does something `times` times, and returns the nanoseconds that took.
using Batch = std::function<double(long times)>;

struct Case {
  std::string name;
  Batch batch;
};

inline void require(bool condition, const char* what) {
  if (!condition) {
    std::fprintf(stderr, "bench: cannot %s\n", what);
    std::exit(1);
  }
}

template <typename Call>
Batch timed(Call call) {
  return [call](long times) {
    auto start = std::chrono::steady_clock::now();
    for (long i = 0; i < times; i++) call();
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  };
}

// One call after a pause. 30 ms is longer than we or OpenJDK cache any answer.
inline Batch seldom(void (*call)(), int millis = 30) {
  return [=](long) {
    call();
    usleep(1000 * millis);
    return timed(call)(1);
  };
}

// Makes such a call between two marks for benches/core/system-calls. That counts the round with the fewest,
// in which none of the checks of each second was due.
inline void mark(const std::string& name, void (*call)()) {
  for (int round = 0; round < 5; round++) {
    usleep(30000);
    require(access(("begin " + name).c_str(), F_OK) < 0, "mark a call");
    call();
    require(access("end", F_OK) < 0, "mark a call");
  }
}

// Runs `child` in a new process, which has not queried yet if this one has not.
template <typename Result, typename Child>
Result in_child(Child child) {
  void* shared = mmap(nullptr, sizeof(Result), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (fork() == 0) {
    *static_cast<Result*>(shared) = child();
    _exit(0);
  }
  int status;
  require(wait(&status) > 0 && status == 0, "run a child");
  Result result = *static_cast<Result*>(shared);
  munmap(shared, sizeof(Result));
  return result;
}

inline Batch once_in_each_child(Batch batch) {
  return [=](long times) {
    double nanos = 0;
    while (times--) nanos += in_child<double>([&] { return timed([] {})(1), batch(1); });
    return nanos;
  };
}

inline double quantile(std::vector<double> samples, double share) {
  std::sort(samples.begin(), samples.end());
  return samples[static_cast<size_t>(share * (samples.size() - 1) + 0.5)];
}

inline void print_heading(const char* title) {
  std::printf("\n| %-52s | %10s | %6s | %8s |\n| --- | ---: | ---: | ---: |\n", title, "median",
              "spread", "ratio");
}

// Prints each case's median time, its interquartile range, and its median ratio to the first case.
inline void compare(const std::vector<Case>& cases, double batch_nanos = 2e6, int usual_rounds = 201) {
  const char* wanted = std::getenv("ROUNDS");
  const int rounds = std::max(1, wanted ? std::atoi(wanted) : usual_rounds);
  std::vector<long> times(cases.size(), 1);
  for (size_t i = 0; i < cases.size(); i++) {
    auto best_of_two = [&] { return std::min(cases[i].batch(times[i]), cases[i].batch(times[i])); };
    while (best_of_two() < batch_nanos) times[i] *= 2;
  }
  std::vector<std::vector<double>> nanos(cases.size()), ratios(cases.size());
  for (int round = 0; round < rounds; round++) {
    for (size_t step = 0; step < cases.size(); step++) {
      size_t i = (step + round) % cases.size();
      nanos[i].push_back(cases[i].batch(times[i]) / times[i]);
    }
    for (size_t i = 0; i < cases.size(); i++) ratios[i].push_back(nanos[i].back() / nanos[0].back());
  }
  for (size_t i = 0; i < cases.size(); i++) {
    double median = quantile(nanos[i], 0.5);
    double spread = (quantile(nanos[i], 0.75) - quantile(nanos[i], 0.25)) / median;
    std::printf("| %-52s | %7.1f %s | %5.0f%% | %8.2f |\n", cases[i].name.c_str(),
                median < 1e3 ? median : median / 1e3, median < 1e3 ? "ns" : "µs", 100 * spread,
                quantile(ratios[i], 0.5));
  }
  std::fflush(stdout);
}

#endif
