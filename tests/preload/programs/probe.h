/* What the preload's probes share. Those with scenarios check themselves, and expect a container of
 * 512 MiB with fewer CPUs than the machine has. */

#include "../../support/programs/scenarios.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#define LIMIT MIB(512)

/* The calling thread's real mask, which the last argument asks the preload for. */
static inline cpu_set_t kernel_mask(void) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CHECK(syscall(SYS_sched_getaffinity, 0, sizeof mask, &mask, ~(uintptr_t)&mask) > 0);
  return mask;
}

/* The mask that a program is shown. */
static inline cpu_set_t mask_of(pid_t id) {
  cpu_set_t mask;
  CHECK_EQUAL(sched_getaffinity(id, sizeof mask, &mask), 0);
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

/* Gives the tree in the working directory a new limit, and waits until no cached one can be served. */
static inline uint64_t resize(void) {
  static uint64_t limit = LIMIT;
  limit += MIB(1);
  FILE *file = fopen("cg/memory.max", "w");
  fprintf(file, "%llu\n", (unsigned long long)limit);
  fclose(file);
  usleep(50000);
  return limit;
}
