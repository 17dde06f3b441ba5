/* Prints every view as "GROUP.NAME VALUE" and then an empty line: once, and again for each line of
 * standard input. The values of one group should agree. */

#include "preload_probe.h"

/* Evaluates the value with a mark in errno, which it must leave there. */
#define SHOW(name, value)                  \
  do {                                     \
    errno = EDOM;                          \
    unsigned long long shown = (value);    \
    CHECK_EQUAL(errno, EDOM);              \
    printf("%s %llu\n", name, shown);      \
  } while (0)

static char line[1 << 16];

/* Counts the lines that match a format with one number, and adds those numbers up. */
static int scan(const char *path, const char *format, uint64_t *sum) {
  FILE *file = fopen(path, "r");
  int count = 0;
  for (unsigned long long value; fgets(line, sizeof line, file) != NULL;) {
    if (strncmp(line, "cpu ", 4) != 0 && sscanf(line, format, &value) == 1) count++, *sum += value;
  }
  fclose(file);
  return count;
}

static int entries(const char *path, const char *format) {
  uint64_t ignored = 0;
  return scan(path, format, &ignored);
}

static uint64_t meminfo(const char *format) {
  uint64_t kibibytes = 0;
  CHECK_EQUAL(scan("/proc/meminfo", format, &kibibytes), 1);
  return kibibytes * 1024;
}

/* Counts the CPUs of a list, and puts in `set`, unless it is NULL, those that fit. */
static int listed(const char *path, cpu_set_t *set) {
  int count = 0;
  FILE *file = fopen(path, "r");
  /* Not fscanf, which clears errno at the end of a file. */
  for (char *next = fgets(line, sizeof line, file); *next != '\0'; next++) {
    long first = strtol(next, &next, 10), last = *next == '-' ? strtol(next + 1, &next, 10) : first;
    for (long cpu = first; cpu <= last && set != NULL; cpu++) CPU_SET(cpu, set);
    count += last - first + 1;
  }
  fclose(file);
  return count;
}

static cpu_set_t thread_mask(void) {
  cpu_set_t mask;
  CHECK_EQUAL(pthread_getaffinity_np(pthread_self(), sizeof mask, &mask), 0);
  return mask;
}

static int size(cpu_set_t set) { return CPU_COUNT(&set); }

static void show_members(const char *name, cpu_set_t set) {
  printf("%s", name);
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (CPU_ISSET(cpu, &set)) printf(" %d", cpu);
  }
  printf("\n");
}

static struct sysinfo system_info(void) {
  struct sysinfo info;
  CHECK_EQUAL(sysinfo(&info), 0);
  return info;
}

#define SYSINFO(field) ((uint64_t)system_info().field * system_info().mem_unit)

static void show_cpus(void) {
  const char *online = "/sys/devices/system/cpu/online";
  cpu_set_t members = {0};
  SHOW("count.sysconf", sysconf(_SC_NPROCESSORS_ONLN));
  SHOW("count.get_nprocs", get_nprocs());
  SHOW("count.cpuinfo", entries("/proc/cpuinfo", "processor : %llu"));
  SHOW("count.stat", entries("/proc/stat", "cpu%llu"));
  SHOW("count.online", listed(online, &members));
  SHOW("mask.by_0", size(mask_of(0)));
  SHOW("mask.by_pid", size(mask_of(getpid())));
  SHOW("mask.by_thread", size(thread_mask()));
  show_members("members.mask", mask_of(0));
  show_members("members.online", members);
  SHOW("configured.sysconf", sysconf(_SC_NPROCESSORS_CONF));
  SHOW("configured.get_nprocs_conf", get_nprocs_conf());
  SHOW("possible.file", listed("/sys/devices/system/cpu/possible", NULL));
  SHOW("present.file", listed("/sys/devices/system/cpu/present", NULL));
  SHOW("kernel.mask", size(kernel_mask()));
}

static void show_memory(void) {
  SHOW("total.sysconf", in_bytes(sysconf(_SC_PHYS_PAGES)));
  SHOW("total.get_phys_pages", in_bytes(get_phys_pages()));
  SHOW("total.sysinfo", SYSINFO(totalram));
  SHOW("total.meminfo", meminfo("MemTotal: %llu"));
  SHOW("free.sysconf", in_bytes(sysconf(_SC_AVPHYS_PAGES)));
  SHOW("free.get_avphys_pages", in_bytes(get_avphys_pages()));
  SHOW("free.sysinfo", SYSINFO(freeram));
  SHOW("free.meminfo", meminfo("MemFree: %llu"));
  SHOW("shared.sysinfo", SYSINFO(sharedram));
  SHOW("shared.meminfo", meminfo("Shmem: %llu"));
  SHOW("swap.sysinfo", SYSINFO(totalswap));
  SHOW("swap.meminfo", meminfo("SwapTotal: %llu"));
  SHOW("free_swap.sysinfo", SYSINFO(freeswap));
  SHOW("free_swap.meminfo", meminfo("SwapFree: %llu"));
  SHOW("available.meminfo", meminfo("MemAvailable: %llu"));
  SHOW("cached.meminfo", meminfo("Cached: %llu"));
}

int main(void) {
  do {
    show_cpus();
    show_memory();
    printf("\n");
    fflush(stdout);
  } while (getchar() == '\n');
  return any_check_failed;
}
