// healthy SCENARIO: programs that work alone, and so must work under the guard and a limit of 256 MiB.

#include "../../support/programs/scenarios.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#define FOR_A_SECOND for (double end = seconds() + 1; seconds() < end && !any_check_failed;)

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static char *touch(size_t bytes) {
  char *volatile block = malloc(bytes);
  if (!block) abort();
  *block = 1;
  return block;
}

static void map_and_unmap(void) {
  void *start = mmap(NULL, MIB(1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED || munmap(start, MIB(1))) abort();
}

// It grows by more than the guard grants between two readings.
static void *grow_and_shrink(void *unused) {
  for (char *blocks[200];;) {
    for (int i = 0; i < 200; i++) blocks[i] = touch(i % 2 ? 1000 : 300000);
    for (int i = 0; i < 200; i++) free(blocks[i]);
  }
  return unused;
}

static void *reuse_a_large_block(void *unused) {
  for (;;) free(touch(MIB(1)));
  return unused;
}

static pthread_t start(void *(*work)(void *)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
  return thread;
}

static void buffers_that_are_barely_used_stay_unwritten(void) {
  struct rusage usage;
  for (int i = 0; i < 200; i++) touch(MIB(1));
  CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss < 30 << 10);
  // As a VM's heap, which would not fit beside them.
  memset(mmap(NULL, MIB(150), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, MIB(150));
}

static sem_t stopped, resume, resumed;

static void suspend(int signal) {
  (void)signal, sem_post(&stopped);
  while (sem_wait(&resume)) {}
  sem_post(&resumed);
}

// As Boehm's collector and Mono do.
static void a_collector_maps_while_it_has_suspended_a_thread(void) {
  sem_init(&stopped, 0, 0), sem_init(&resume, 0, 0), sem_init(&resumed, 0, 0);
  signal(SIGUSR1, suspend);
  pthread_t thread = start(grow_and_shrink);
  FOR_A_SECOND {
    usleep(50), pthread_kill(thread, SIGUSR1), sem_wait(&stopped);
    for (int i = 0; i < 20; i++) map_and_unmap();
    sem_post(&resume), sem_wait(&resumed);
  }
}

static void map_in_handler(int signal) { (void)signal, map_and_unmap(); }

// As profilers do.
static void a_signal_handler_maps_while_threads_allocate(void) {
  signal(SIGPROF, map_in_handler);
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) threads[i] = start(reuse_a_large_block);
  for (int i = 0; i < 20000; i++) pthread_kill(threads[i % 4], SIGPROF), usleep(20);
  // Each thread still answers.
  sem_init(&stopped, 0, 0), sem_init(&resume, 0, 4), sem_init(&resumed, 0, 0);
  signal(SIGPROF, suspend);
  for (int i = 0; i < 4; i++) pthread_kill(threads[i], SIGPROF), sem_wait(&resumed);
}

static _Thread_local sigjmp_buf way_out;

static void jump_out(int signal) { siglongjmp(way_out, signal); }

// Each round has a page fault, so the guard reads often.
static void *work_until_interrupted(void *unused) {
  static char pages[1 << 22] __attribute__((aligned(1 << 16)));
  if (sigsetjmp(way_out, 1)) return unused;
  for (sem_post(&resumed);; mprotect(pages, sizeof pages, PROT_READ | PROT_WRITE)) {
    madvise(pages, 1 << 16, MADV_DONTNEED), *(volatile char *)pages = 1;
  }
}

static void threads_jump_out_of_their_calls(void) {
  sem_init(&resumed, 0, 0);
  signal(SIGUSR1, jump_out);
  for (int i = 0; i < 500; i++) {
    pthread_t thread = start(work_until_interrupted);
    sem_wait(&resumed), usleep(100), pthread_kill(thread, SIGUSR1), pthread_join(thread, NULL);
    free(touch(MIB(100)));
  }
}

static int count_descriptors(int from, int to) {
  int count = 0;
  for (int number = from; number < to; number++) count += fcntl(number, F_GETFD) >= 0;
  return count;
}

// As the child does in JDK 8.
static void the_child_of_vfork_allocates(void) {
  static int status, before;
  free(touch(MIB(1)));
  before = count_descriptors(0, 2048);
  start(grow_and_shrink), start(grow_and_shrink);
  FOR_A_SECOND {
    if (vfork() == 0) {
      for (int i = 0; i < 50; i++) free(touch((size_t)65536 << i % 10));
      _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
  }
  CHECK_EQUAL(count_descriptors(0, 2048), before);
}

static void a_descriptor_is_placed_with_dup2_while_a_thread_allocates(void) {
  int ends[2];
  // glibc itself opens a file when it first shrinks a thread's arena.
  mallopt(M_ARENA_MAX, 1);
  CHECK(pipe2(ends, O_NONBLOCK) == 0);
  int from = dup2(ends[0], 100), to = dup2(ends[1], 101), lowest = ends[0];
  close(ends[0]), close(ends[1]);
  start(grow_and_shrink);
  FOR_A_SECOND {
    char byte;
    CHECK(dup2(from, lowest) == lowest && write(to, "x", 1) == 1);
    usleep(50);
    CHECK(read(lowest, &byte, 1) == 1 && close(lowest) == 0);
    usleep(50);
  }
}

static void low_descriptors_stay_free(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = 256;
  int before = count_descriptors(0, 192);
  CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
  free(touch(MIB(1)));
  CHECK_EQUAL(count_descriptors(0, 192), before);
}

// Without the guard the block is granted and never written.
static void ask_for_too_much(void) {
  void *volatile block = malloc(MIB(1024));
  free(block);
}

// The guard takes note of standard error at the start, so the scenario starts again with `file` there.
static void restart_with(int file, const char *scenario) {
  CHECK(dup2(file, 2) == 2 && setenv("IS_RESTARTED", "1", 1) == 0);
  _exit(execl("/proc/self/exe", "healthy", scenario, NULL));
}

// Returns the end that is read.
static int have_pipe(const char *scenario) {
  int ends[2];
  if (getenv("IS_RESTARTED")) return 50;
  CHECK(pipe2(ends, O_CLOEXEC) == 0 && dup2(ends[0], 50) == 50);
  return restart_with(ends[1], scenario), -1;
}

static void nobody_reads_standard_error(void) {
  close(have_pipe(__func__));
  ask_for_too_much();
}

static void standard_error_is_a_full_pipe(void) {
  have_pipe(__func__);
  fcntl(2, F_SETFL, O_NONBLOCK);
  while (write(2, "x", 1) == 1) {}
  fcntl(2, F_SETFL, 0);
  ask_for_too_much();
}

static void descriptor_2_is_a_data_file(void) {
  close(2);
  CHECK(memfd_create("data", 0) == 2 && write(2, "DATA", 4) == 4);
  ask_for_too_much();
  CHECK_EQUAL(lseek(2, 0, SEEK_END), 4);
}

static void standard_error_may_not_grow(void) {
  if (!getenv("IS_RESTARTED")) restart_with(memfd_create("log", 0), __func__);
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
  ask_for_too_much();
}

// These two count the work that is done, as time depends on the machine.

static void a_large_string_is_appended_to_in_place(void) {
  struct rusage before, after;
  // After this glibc keeps such blocks in its heap.
  free(touch(MIB(30)));
  char *text = memset(touch(MIB(24)), 'x', MIB(24));
  char *volatile other = memset(touch(MIB(160)), 1, MIB(160));
  getrusage(RUSAGE_SELF, &before);
  for (size_t i = 1; i <= 500; i++) CHECK((text = realloc(text, MIB(24) + 100 * i)));
  getrusage(RUSAGE_SELF, &after);
  CHECK(after.ru_minflt - before.ru_minflt < 200 && other);
}

// As asyncio receives, beside an array from numpy.zeros. Each look at the table's pages reads 400 KiB.
static void a_table_of_zeros_is_not_looked_at(void) {
  void *volatile table = calloc(200, MIB(1));
  long before = bytes_read();
  for (int i = 0; i < 10000; i++) free(realloc(touch(256 << 10), 40));
  CHECK(table && bytes_read() - before < 400 << 10);
}

RUN_ONE_OF(SCENARIO(buffers_that_are_barely_used_stay_unwritten),
           SCENARIO(a_collector_maps_while_it_has_suspended_a_thread),
           SCENARIO(a_signal_handler_maps_while_threads_allocate),
           SCENARIO(threads_jump_out_of_their_calls),
           SCENARIO(the_child_of_vfork_allocates),
           SCENARIO(a_descriptor_is_placed_with_dup2_while_a_thread_allocates),
           SCENARIO(low_descriptors_stay_free),
           SCENARIO(nobody_reads_standard_error),
           SCENARIO(standard_error_is_a_full_pipe),
           SCENARIO(descriptor_2_is_a_data_file),
           SCENARIO(standard_error_may_not_grow),
           SCENARIO(a_large_string_is_appended_to_in_place),
           SCENARIO(a_table_of_zeros_is_not_looked_at))
