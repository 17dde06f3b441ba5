/* What the heap guard makes of this process's real pages, under OSLIMITS_MEMORY_LIMIT=256m.
 * Link it with --wrap=syscall. */

#include "scenarios.h"

#include <oslimits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

static bool mincore_lies;
static atomic_bool is_over;

long __real_syscall(long number, long a, long b, long c, long d);

long __wrap_syscall(long number, long a, long b, long c, long d) {
  long result = __real_syscall(number, a, b, c, d);
  if (number == SYS_mincore && mincore_lies && result == 0) memset((void *)c, 1, b / getpagesize());
  return result;
}

static oslimits_heap_guard started(void) {
  oslimits_heap_guard guard = {.size = sizeof guard, .mode = OSLIMITS_HEAP_GUARD_CONTAINER};
  CHECK_OK(oslimits_heap_guard_start(&guard));
  return guard;
}

static char *reserve(size_t bytes) {
  return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* How many pieces of 32 MiB are admitted, of 20. Each is written if it `is_written`. */
static int count_commits(bool is_written) {
  oslimits_heap_guard guard = started();
  char *heap = reserve(MIB(640));
  int count = 0;
  for (; count < 20 && oslimits_heap_guard_commit(&guard, heap + count * MIB(32), MIB(32)); count++) {
    if (is_written) memset(heap + count * MIB(32), 1, MIB(32));
  }
  oslimits_heap_guard_uncommit(heap, MIB(640));
  munmap(heap, MIB(640));
  return count;
}

static void lose_pagemap(void) {
  if (geteuid() == 0) CHECK(setuid(65534) == 0);
  CHECK(prctl(PR_SET_DUMPABLE, 0) == 0 && access("/proc/thread-self/pagemap", R_OK) != 0);
}

static void commits_count_once_without_pagemap(void) {
  lose_pagemap();
  CHECK_EQUAL(count_commits(false), 7);
  CHECK_EQUAL(count_commits(true), 7);
}

/* As under gVisor. */
static void commits_count_once_though_mincore_calls_every_page_resident(void) {
  mincore_lies = true;
  commits_count_once_without_pagemap();
}

static void written_pages_that_a_fork_shares_are_not_promised_again(void) {
  oslimits_heap_guard guard = started();
  char *heap = reserve(MIB(160));
  CHECK(oslimits_heap_guard_commit(&guard, heap, MIB(160)));
  memset(heap, 1, MIB(160));
  if (fork() == 0) _exit(!oslimits_heap_guard_check(&guard, MIB(64)));
  int status;
  CHECK(wait(&status) > 0 && status == 0);
}

static void *use_both_locks(void *unused) {
  oslimits_heap_guard guard = started();
  char *block = reserve(MIB(1));
  do {
    CHECK(oslimits_heap_guard_check(&guard, 0) && oslimits_heap_guard_add_block(&guard, block, MIB(1)));
    oslimits_heap_guard_remove_block(block, MIB(1));
  } while (!is_over);
  return unused;
}

static void the_child_of_a_threaded_fork_is_guarded(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, use_both_locks, NULL);
  for (int status, i = 0; i < 100; i++) {
    if (fork() == 0) {
      alarm(60), is_over = true;
      use_both_locks(NULL);
      _exit(any_check_failed || count_commits(false) != 7);
    }
    CHECK(wait(&status) > 0 && status == 0);
  }
  is_over = true;
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void check_in_handler(int signal) {
  static int count;
  oslimits_heap_guard guard = started();
  CHECK(oslimits_heap_guard_check(&guard, (size_t)signal));
  oslimits_heap_guard_uncommit(&guard, MIB(1));
  is_over = ++count >= 100;
}

static void a_signal_handler_does_not_wait_for_its_own_thread(void) {
  signal(SIGPROF, check_in_handler);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
  use_both_locks(NULL);
}

RUN_ONE_OF(SCENARIO(commits_count_once_without_pagemap),
           SCENARIO(commits_count_once_though_mincore_calls_every_page_resident),
           SCENARIO(written_pages_that_a_fork_shares_are_not_promised_again),
           SCENARIO(the_child_of_a_threaded_fork_is_guarded),
           SCENARIO(a_signal_handler_does_not_wait_for_its_own_thread))
