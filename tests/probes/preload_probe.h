/* What the preload's probes share. Those with scenarios check themselves, and expect a container of
 * 512 MiB with fewer CPUs than the machine has. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "../../c-tests/check.h"

#define CHECK(condition) CHECK_EQUAL((condition) != 0, 1)
#define LIMIT MIB(512)

/* The calling thread's mask, which no preload can change. */
static inline cpu_set_t kernel_mask(void) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CHECK(syscall(SYS_sched_getaffinity, 0, sizeof mask, &mask) > 0);
  return mask;
}

static inline uint64_t kernel_memory(void) {
  struct sysinfo info;
  CHECK_EQUAL(syscall(SYS_sysinfo, &info), 0);
  return (uint64_t)info.totalram * info.mem_unit;
}

static inline uint64_t in_bytes(long pages) { return (uint64_t)pages * sysconf(_SC_PAGESIZE); }

/* The bytes of the first line of a meminfo text. */
static inline uint64_t total_in(const char *text) {
  return strncmp(text, "MemTotal:", 9) == 0 ? strtoull(text + 9, NULL, 10) * 1024 : 0;
}

static inline uint64_t read_total(int file) {
  char text[64] = "";
  return read(file, text, sizeof text - 1) > 0 ? total_in(text) : 0;
}

static inline uint64_t meminfo_total(void) {
  int file = open("/proc/meminfo", O_RDONLY);
  uint64_t total = read_total(file);
  close(file);
  return total;
}

struct scenario {
  const char *name;
  void (*run)(void);
};

#define SCENARIO(function) {#function, function}

/* Defines main(), which runs the scenario that its argument names. A hang ends in SIGALRM. */
#define RUN_ONE_OF(...)                                                     \
  int main(int argc, char **argv) {                                         \
    const struct scenario all[] = {__VA_ARGS__};                            \
    alarm(300);                                                             \
    for (size_t index = 0; index < sizeof all / sizeof *all; index++) {     \
      if (argc == 2 && strcmp(argv[1], all[index].name) == 0) {             \
        all[index].run();                                                   \
        return any_check_failed;                                            \
      }                                                                     \
    }                                                                       \
    fputs("no such scenario\n", stderr);                                    \
    return 2;                                                               \
  }
