/* Asking from the places, and in the states, where a shim can hang or crash. Needs -fexceptions. */

#include "probe.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void check_calls(void) {
  struct sysinfo info;
  CHECK_EQUAL(sysconf(_SC_NPROCESSORS_ONLN), 1);
  cpu_set_t mask = mask_of(0);
  CHECK(CPU_COUNT(&mask) == 1 && sched_getcpu() == 0);
  CHECK_EQUAL(sched_setaffinity(0, sizeof mask, &mask), 0);
  CHECK_EQUAL(in_bytes(sysconf(_SC_PHYS_PAGES)), LIMIT);
  CHECK(in_bytes(get_avphys_pages()) <= LIMIT);
  CHECK(sysinfo(&info) == 0 && (uint64_t)info.totalram * info.mem_unit == LIMIT);
}

static void check_views(void) {
  static const char *const cpu_files[] = {"/proc/stat", "/proc/cpuinfo", "/proc/loadavg",
                                          "/sys/devices/system/cpu/online"};
  CHECK_EQUAL(meminfo_total(), LIMIT);
  check_calls();
  for (int index = 0; index < 4; index++) {
    int file = open(cpu_files[index], O_RDONLY);
    CHECK_EQUAL(lseek(file, 0, SEEK_SET), 0);
    CHECK_EQUAL(close(file), 0);
  }
}

/* Every allocation comes here, those of libc and the dynamic linker too. */
static int allocations;
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t);
void *malloc(size_t size) { return __sync_add_and_fetch(&allocations, 1), __libc_malloc(size); }
void *calloc(size_t count, size_t size) {
  return __sync_add_and_fetch(&allocations, 1), __libc_calloc(count, size);
}

static void nothing_is_allocated(void) {
  allocations = 0;
  check_views();
  CHECK_EQUAL(allocations, 0);
  fclose(fopen("/dev/null", "r"));
  CHECK(allocations > 0);
}

/* This runs before libc has set up `environ`. */
static long early_count, early_pages;
static void ask_early(int argc, char **argv, char **environment) {
  (void)environment;
  if (argc == 2 && strcmp(argv[1], "an_answer_before_the_environment_is_not_kept") == 0) {
    early_count = sysconf(_SC_NPROCESSORS_ONLN), early_pages = sysconf(_SC_PHYS_PAGES);
  }
}
__attribute__((used, section(".preinit_array"))) static void *const early = (void *)ask_early;

static void an_answer_before_the_environment_is_not_kept(void) {
  CHECK(early_count > 0 && early_pages > 0);
  check_views();
}

static void a_pending_dlerror_is_kept(void) {
  CHECK(dlopen("/absent.so", RTLD_NOW) == NULL);
  check_views();
  CHECK(dlerror() != NULL);
}

static void *ask_for_ever(void *unused) {
  for (;;) check_views();
  return unused;
}

static void children_of_a_threaded_fork_never_hang(void) {
  pthread_t thread;
  for (int index = 0; index < 3; index++) pthread_create(&thread, NULL, ask_for_ever, NULL);
  for (int index = 0, status; index < 200 && !any_check_failed; index++) {
    if (fork() == 0) {
      alarm(60);
      check_views();
      _exit(any_check_failed);
    }
    wait(&status);
    CHECK_EQUAL(status, 0);
  }
}

static void no_descriptor_is_kept(void) {
  for (int file = 3; file < 64; file++) close(file);
  check_views();
  int decoy = open("/proc/self/status", O_RDONLY);
  for (int file = 4; file < 64; file++) CHECK_EQUAL(dup(decoy), file);
  usleep(50000);
  check_views();
  CHECK_EQUAL(lseek(decoy, 0, SEEK_CUR), 0);
}

static void few_descriptors_give_a_whole_file_and_recover(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  for (int file = 3; file < 64; file++) close(file);
  for (rlim_t spare = 1; spare <= 8; spare++) {
    limit.rlim_cur = 3 + spare;
    setrlimit(RLIMIT_NOFILE, &limit);
    errno = EDOM;
    uint64_t total = meminfo_total();
    CHECK(sysconf(_SC_NPROCESSORS_ONLN) > 0 && errno == EDOM);
    CHECK(total == kernel_memory() || (spare > 1 && total == LIMIT));
    usleep(50000);
  }
  check_views();
}

static void a_file_size_limit_gives_the_real_file(void) {
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
  CHECK_EQUAL(meminfo_total(), kernel_memory());
  check_calls();
}

static int cleaned_up;
static void clean_up(int *mark) { cleaned_up = *mark; }

static void *open_when_cancelled(void *unused) {
  __attribute__((cleanup(clean_up))) int mark = 1;
  pthread_cancel(pthread_self());
  open("/proc/meminfo", O_RDONLY);
  mark = 2;
  return unused;
}

static void a_cancelled_thread_unwinds_through_open(void) {
  pthread_t thread;
  void *result;
  pthread_create(&thread, NULL, open_when_cancelled, NULL);
  pthread_join(thread, &result);
  CHECK(result == PTHREAD_CANCELED);
  CHECK_EQUAL(cleaned_up, 1);
  check_views();
}

static void *ask_after(void *main_thread) {
  pthread_join(*(pthread_t *)main_thread, NULL);
  usleep(50000);
  check_views();
  exit(any_check_failed);
}

static void views_outlive_the_main_thread(void) {
  static pthread_t main_thread, thread;
  main_thread = pthread_self();
  CHECK_EQUAL(pthread_create(&thread, NULL, ask_after, &main_thread), 0);
  if (!any_check_failed) pthread_exit(NULL);
}

RUN_ONE_OF(SCENARIO(nothing_is_allocated), SCENARIO(an_answer_before_the_environment_is_not_kept),
           SCENARIO(a_pending_dlerror_is_kept), SCENARIO(children_of_a_threaded_fork_never_hang),
           SCENARIO(no_descriptor_is_kept), SCENARIO(few_descriptors_give_a_whole_file_and_recover),
           SCENARIO(a_file_size_limit_gives_the_real_file),
           SCENARIO(a_cancelled_thread_unwinds_through_open),
           SCENARIO(views_outlive_the_main_thread))
