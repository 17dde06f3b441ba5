/* Programs that give themselves seccomp filters. */

#include "probe.h"

#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "../../support/programs/confine.h"

#define LAST_CALL 470

static int view, set;
static FILE *stream;

static void open_views(void) {
  view = open("/proc/meminfo", O_RDONLY), stream = fopen("/proc/stat", "r"), set = epoll_create1(0);
}

static void use_every_wrapper(void) {
  static const char *const paths[] = {"/proc/meminfo", "/proc/stat", "/proc/cpuinfo", "/proc/loadavg",
                                      "/sys/devices/system/node/node0/cpumap", "/sys/fs/cgroup/cpuset/cpuset.cpus",
                                      "/sys/fs/cgroup/cpuset.cpus.effective", "/proc/self/status", "/proc/1/status"};
  char text[64];
  cpu_set_t mask;
  sysconf(_SC_NPROCESSORS_ONLN), sysconf(_SC_AVPHYS_PAGES), sysinfo(&(struct sysinfo){0});
  getloadavg((double[3]){0}, 3), sched_getcpu();
  sched_getaffinity(0, sizeof mask, &mask), sched_setaffinity(0, sizeof mask, &mask);
  for (size_t index = 0; index < sizeof paths / sizeof *paths; index++) close(open(paths[index], O_RDONLY));
  (void)!read(view, text, sizeof text), (void)!pread(view, text, sizeof text, 0);
  (void)!fgets(text, sizeof text, stream), rewind(stream), fstat(view, &(struct stat){0});
  epoll_ctl(set, EPOLL_CTL_ADD, view, &(struct epoll_event){0}), close(view);
}

/* Prints the calls that it cannot do without. */
static void forbid_each_call(void) {
  pid_t children[LAST_CALL + 1];
  for (int call = 0; call <= LAST_CALL; call++) {
    if ((children[call] = fork()) == 0) {
      open_views();
      filter_calls(call, call, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, 0);
      /* Longer than any answer is cached. */
      usleep(30000);
      use_every_wrapper();
      _exit(0);
    }
  }
  for (int call = 0, status; call <= LAST_CALL; call++) {
    if (waitpid(children[call], &status, 0) < 0 || status != 0) printf("%d\n", call);
  }
}

static void check_calls(uint64_t limit) {
  struct sysinfo info;
  cpu_set_t mask = mask_of(0);
  CHECK(sysconf(_SC_NPROCESSORS_ONLN) == 1 && CPU_COUNT(&mask) == 1 && sched_getcpu() == 0);
  CHECK(sysinfo(&info) == 0 && (uint64_t)info.totalram * info.mem_unit == limit);
  CHECK(info.freeram > 0 && info.freeram < info.totalram);
}

static int install_by_prctl(struct sock_filter *steps, int count) {
  CHECK_EQUAL(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, steps});
}

/* Kills for `call` if its third argument has any of `bits`. */
static void forbid_by_argument(int call, unsigned bits) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  CHECK_EQUAL(install_by_prctl(steps, 6), 0);
}

static void the_calls_still_give_the_limits(void) {
  forbid_by_argument(SYS_openat, O_CLOEXEC);
  check_calls(LIMIT);
  usleep(30000);
  check_calls(LIMIT);
}

static void strict_mode_is_survived(void) {
  CHECK_EQUAL(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT), 0);
  syscall(SYS_exit, get_nprocs() != 1 || (uint64_t)get_phys_pages() * getpagesize() != LIMIT);
}

static void a_filter_that_spares_us_or_is_refused_changes_nothing(void) {
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1 && errno == EFAULT);
  CHECK(install_by_prctl((struct sock_filter *)8, 1) == -1 && errno == EFAULT);
  forbid_by_argument(SYS_socket, ~0u);
  filter_calls(SYS_execve, SYS_ptrace, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, 0);
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  uint64_t limit = resize();
  check_calls(limit);
  CHECK_EQUAL(meminfo_total(), limit);
}

static void a_refusing_filter_gives_the_real_file(void) {
  filter_calls(SYS_memfd_create, SYS_memfd_create, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW, 0);
  errno = EDOM;
  CHECK_EQUAL(meminfo_total(), kernel_memory());
  CHECK_EQUAL(errno, EDOM);
  check_calls(LIMIT);
}

static void start_cat_under_a_killing_filter(void) {
  filter_calls(SYS_memfd_create, SYS_memfd_create, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, 0);
  CHECK(!execlp("cat", "cat", "/proc/meminfo", NULL));
}

RUN_ONE_OF(SCENARIO(forbid_each_call), SCENARIO(the_calls_still_give_the_limits),
           SCENARIO(strict_mode_is_survived),
           SCENARIO(a_filter_that_spares_us_or_is_refused_changes_nothing),
           SCENARIO(a_refusing_filter_gives_the_real_file), SCENARIO(start_cat_under_a_killing_filter))
