// How many of 1,000 calls, about 30 ms apart, go to sleep in the kernel. benches/core/cgroup-lock runs it.

#include <fcntl.h>
#include <oslimits.h>
#include <sys/resource.h>

#include "../measure.hpp"

struct Sleeper {
  const char* name;
  void (*call)();
  int sleeps = 0;
  double longest_nanos = 0;
};

static long sleeps() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nvcsw;
}

static void read_membership() {
  char text[4096];
  int file = open("/proc/self/cgroup", O_RDONLY);
  require(read(file, text, sizeof text) > 0 && close(file) == 0, "read the membership");
}

int main() {
  Sleeper sleepers[] = {{"a plain read of `/proc/self/cgroup`", read_membership},
                        {"`os_physical_memory`", [] { os_physical_memory(); }}};
  for (Sleeper& sleeper : sleepers) {
    for (int round = 0; round < 1000; round++) {
      usleep(25000 + std::rand() % 10000);
      long before = sleeps();
      double nanos = timed(sleeper.call)(1);
      if (sleeps() == before) continue;
      sleeper.sleeps++;
      sleeper.longest_nanos = std::max(sleeper.longest_nanos, nanos);
    }
  }
  std::printf("\n| of 1,000 calls | slept | the longest |\n| --- | ---: | ---: |\n");
  for (const Sleeper& it : sleepers) std::printf("| %s | %d | %.0f ms |\n", it.name, it.sleeps, it.longest_nanos / 1e6);
}
