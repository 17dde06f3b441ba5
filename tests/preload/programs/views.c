/* Prints every view as "GROUP.NAME VALUE" and then an empty line: once, and again for each line of
 * standard input. The values of one group should agree. */

#include "probe.h"

#if defined DEFINES_THE_LIST
long _r_debug[2] = {1, 1};
#elif defined WIPES_THE_LIST
#include <link.h>
/* As programs do that hide from debuggers. */
__attribute__((constructor)) static void wipe(void) {
  for (ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_DEBUG) ((struct r_debug *)entry->d_un.d_ptr)->r_map = NULL;
  }
}
#endif

/* Evaluates the value with a mark in errno, which it must leave there. */
#define SHOW(name, value)                  \
  do {                                     \
    errno = EDOM;                          \
    unsigned long long shown = (value);    \
    CHECK_EQUAL(errno, EDOM);              \
    printf("%s %llu\n", name, shown);      \
  } while (0)

static char line[1 << 16];

/* Counts the lines that match a format with one number, adds those numbers up, and puts
 * them in `set` unless it is NULL. */
static int scan(const char *path, const char *format, uint64_t *sum, cpu_set_t *set) {
  FILE *file = fopen(path, "r");
  int count = 0;
  for (unsigned long long value; fgets(line, sizeof line, file) != NULL;) {
    if (strncmp(line, "cpu ", 4) == 0 || sscanf(line, format, &value) != 1) continue;
    count++, *sum += value;
    if (set != NULL) CPU_SET(value, set);
  }
  fclose(file);
  return count;
}

static int entries(const char *path, const char *format, cpu_set_t *set) {
  uint64_t ignored = 0;
  return scan(path, format, &ignored, set);
}

static uint64_t meminfo(const char *format) {
  uint64_t kibibytes = 0;
  CHECK_EQUAL(scan("/proc/meminfo", format, &kibibytes, NULL), 1);
  return kibibytes * 1024;
}

/* The rest of the file's first line that starts with `key`. */
static char *after(const char *path, const char *key) {
  FILE *file = fopen(path, "r");
  /* Not fscanf, which clears errno at the end of a file. */
  while (fgets(line, sizeof line, file) != NULL && strncmp(line, key, strlen(key)) != 0) continue;
  fclose(file);
  return line + strlen(key);
}

/* Counts the CPUs of a list, and puts in `set`, unless it is NULL, those that fit. */
static int listed(char *list, cpu_set_t *set) {
  int count = 0;
  for (char *next = list; *next >= '0'; next++) {
    long first = strtol(next, &next, 10), last = *next == '-' ? strtol(next + 1, &next, 10) : first;
    for (long cpu = first; cpu <= last && set != NULL; cpu++) CPU_SET(cpu, set);
    count += last - first + 1;
  }
  return count;
}

static int cpu_list(const char *name, cpu_set_t *set) {
  char path[64];
  snprintf(path, sizeof path, "/sys/devices/system/cpu/%s", name);
  return listed(after(path, ""), set);
}

/* The CPUs of a mask such as 00000001,000000ff. */
static cpu_set_t in_hexadecimal(const char *mask) {
  cpu_set_t set = {0};
  int cpu = 0;
  for (int place = strcspn(mask, "\n") - 1; place >= 0; place--) {
    if (mask[place] == ',') continue;
    long digit = strtol((char[]){mask[place], '\0'}, NULL, 16);
    for (int bit = 0; bit < 4; bit++, cpu++) {
      if (digit >> bit & 1) CPU_SET(cpu, &set);
    }
  }
  return set;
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

#define TOPOLOGY "/sys/devices/system/cpu/cpu0/topology/"

static void show_cpus(void) {
  cpu_set_t online = {0}, cpuinfo = {0}, stat = {0}, possible = {0}, offline = {0};
  SHOW("count.sysconf", sysconf(_SC_NPROCESSORS_ONLN));
  SHOW("count.get_nprocs", get_nprocs());
  SHOW("count.cpuinfo", entries("/proc/cpuinfo", "processor : %llu", &cpuinfo));
  SHOW("count.stat", entries("/proc/stat", "cpu%llu", &stat));
  SHOW("count.online", cpu_list("online", &online));
  SHOW("mask.by_0", size(mask_of(0)));
  SHOW("mask.by_pid", size(mask_of(getpid())));
  SHOW("mask.by_thread", size(thread_mask()));
  show_members("members.mask", mask_of(0));
  show_members("members.files.package", in_hexadecimal(after(TOPOLOGY "core_siblings", "")));
  SHOW("count.package", listed(after(TOPOLOGY "core_siblings_list", ""), NULL));
  show_members("members.files.online", online);
  show_members("members.files.cpuinfo", cpuinfo);
  show_members("members.files.stat", stat);
  SHOW("possible.file", cpu_list("possible", &possible));
  cpu_list("offline", &offline);
  CPU_AND(&offline, &offline, &possible);
  CPU_XOR(&possible, &possible, &offline);
  show_members("members.not_offline", possible);
  SHOW("configured.sysconf", sysconf(_SC_NPROCESSORS_CONF));
  SHOW("configured.get_nprocs_conf", get_nprocs_conf());
  SHOW("present.file", cpu_list("present", NULL));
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
  SHOW("slab.meminfo", meminfo("SReclaimable: %llu"));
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
