/* Prints the stack that each kind of call takes in a signal handler, as the first call of a process.
 * With the argument `moved` it is the first call after a move within OSLIMITS_ROOT.
 * With `thread` or `signal` it makes them on the smallest such stack instead. */

#include "probe.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "../../support/programs/confine.h"

/* Not on the stack, so that only the wrappers count. */
static struct sysinfo info;
static cpu_set_t mask;
static struct stat status;
static char text[64];

static void view(const char *path) {
  int file = open(path, O_RDONLY);
  CHECK(pread(file, text, sizeof text, 0) > 0 && fstat(file, &status) == 0);
}

static void cpus(void) { sysconf(_SC_NPROCESSORS_ONLN); }
static void total_pages(void) { sysconf(_SC_PHYS_PAGES); }
static void free_pages(void) { sysconf(_SC_AVPHYS_PAGES); }
static void system_info(void) { sysinfo(&info); }
static void affinity(void) {
  sched_getaffinity(0, sizeof mask, &mask), sched_setaffinity(0, sizeof mask, &mask);
}
static void meminfo(void) { view("/proc/meminfo"); }
static void cpuinfo(void) { view("/proc/cpuinfo"); }
static void cpu_times(void) { view("/proc/stat"); }
static void own_status(void) { view("/proc/self/status"); }
static void load(void) { view("/proc/loadavg"); }
static void running_cpu(void) { sched_getcpu(); }
static void node_cpus(void) { open("/sys/devices/system/node/node0/cpumap", O_RDONLY); }
static void sandbox(void) { filter_calls(SYS_ptrace, SYS_ptrace, SECCOMP_RET_TRAP, SECCOMP_RET_ALLOW, 0); }
static void online(void) { view("/sys/devices/system/cpu/online"); }
static void offline(void) { view("/sys/devices/system/cpu/offline"); }
static void one_online(void) { open("/sys/devices/system/cpu/cpu1/online", O_RDONLY); }
static void node_meminfo(void) { open("/sys/devices/system/node/node0/meminfo", O_RDONLY); }
static void stream(void) {
  FILE *file = fopen("/proc/meminfo", "r");
  usleep(2000);
  CHECK(fgets(text, sizeof text, file) != NULL);
  rewind(file);
}
static void polled(void) {
  int file = open("/proc/meminfo", O_RDONLY);
  epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, file, &(struct epoll_event){0});
  /* Long enough for the cached figures to expire. */
  usleep(2000);
  CHECK(read(file, text, sizeof text) > 0);
}

/* The count is latched by then, so a view's other figures are the first to look for the cgroup. */
static void come_from_another_cgroup(void) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  CHECK_EQUAL(rename("proc/self/cgroup", "membership"), 0);
  int file = creat("proc/self/cgroup", 0644);
  CHECK(dprintf(file, "0::/elsewhere\n") > 0);
  cpus(), system_info();
  CHECK_EQUAL(rename("membership", "proc/self/cgroup"), 0);
  usleep(30000);
}

static void *in_thread(void *unused) { return signalled_call(), unused; }

static void on_the_smallest_thread(void) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  CHECK_EQUAL(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN), 0);
  CHECK_EQUAL(pthread_create(&thread, &attributes, in_thread, NULL), 0);
  pthread_join(thread, NULL);
}

static void on_a_signal_stack_of_8_kib(void) {
  const size_t guard = 1 << 16, size = 8192;
  char *area = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK_EQUAL(mprotect(area + guard, size, PROT_READ | PROT_WRITE), 0);
  CHECK_EQUAL(sigaltstack(&(stack_t){.ss_sp = area + guard, .ss_size = size}, NULL), 0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = make_signalled_call, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGUSR1);
}

int main(int argc, char **argv) {
  const struct scenario calls[] = {
      SCENARIO(cpus),         SCENARIO(total_pages), SCENARIO(free_pages), SCENARIO(system_info),
      SCENARIO(affinity),     SCENARIO(meminfo),     SCENARIO(cpuinfo),    SCENARIO(cpu_times),
      SCENARIO(load),         SCENARIO(online),      SCENARIO(offline),    SCENARIO(one_online),
      SCENARIO(node_meminfo), SCENARIO(stream),      SCENARIO(polled),     SCENARIO(running_cpu),
      SCENARIO(node_cpus),    SCENARIO(sandbox),     SCENARIO(own_status)};
  const char *way = argc > 1 ? argv[1] : "";
  /* The first malloc binds symbols of its own, on the caller's stack. */
  fclose(fopen("/dev/null", "r"));
  for (size_t index = 0; index < sizeof calls / sizeof *calls; index++) {
    if (fork() == 0) {
      signalled_call = calls[index].run;
      if (strcmp(way, "moved") == 0) come_from_another_cgroup();
      if (strcmp(way, "thread") == 0) on_the_smallest_thread();
      else if (strcmp(way, "signal") == 0) on_a_signal_stack_of_8_kib();
      else printf("%zu %s\n", stack_used_by(calls[index].run), calls[index].name);
      exit(any_check_failed);
    }
    int ending;
    wait(&ending);
    CHECK_EQUAL(ending, 0);
  }
  return any_check_failed;
}
