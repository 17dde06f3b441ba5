/* What the heap guard makes of this process's real pages, under OSLIMITS_MEMORY_LIMIT=256m.
 * Link it with --wrap=syscall. */

#include "../../support/programs/scenarios.h"

#include <malloc.h>
#include <oslimits.h>
#include <pthread.h>
#include <semaphore.h>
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

static void *use_the_guard(void *unused) {
  oslimits_heap_guard guard = started();
  char *block = reserve(MIB(1));
  do {
    CHECK(oslimits_heap_guard_check(&guard, 0) && oslimits_heap_guard_add_block(&guard, block, MIB(1)));
    oslimits_heap_guard_remove_block(block, MIB(1));
    CHECK(oslimits_heap_guard_commit(&guard, block, MIB(1)));
    oslimits_heap_guard_uncommit(block, MIB(1));
  } while (!is_over);
  return unused;
}

static void the_child_of_a_threaded_fork_is_guarded(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, use_the_guard, NULL);
  for (int status, i = 0; i < 100; i++) {
    if (fork() == 0) {
      alarm(60), is_over = true;
      use_the_guard(NULL);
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
  use_the_guard(NULL);
}

static sem_t stopped;

static void stop_for_ever(int signal) {
  for ((void)signal, sem_post(&stopped);;) pause();
}

static void threads_that_never_come_back_hold_up_nobody(void) {
  sem_init(&stopped, 0, 0);
  signal(SIGUSR1, stop_for_ever);
  oslimits_heap_guard guard = started();
  for (int i = 0; i < 100; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, use_the_guard, NULL);
    usleep(500), pthread_kill(thread, SIGUSR1), sem_wait(&stopped);
    CHECK(oslimits_heap_guard_check(&guard, MIB(100)) && !oslimits_heap_guard_check(&guard, MIB(300)));
  }
}

/* Its page tables would be 128 MiB to read. */
static void a_huge_commit_is_refused_without_a_look_at_its_pages(void) {
  oslimits_heap_guard guard = started();
  char *heap = mmap(NULL, MIB(65536), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  long before = bytes_read();
  CHECK(heap != MAP_FAILED && !oslimits_heap_guard_commit(&guard, heap, MIB(65536)));
  CHECK(bytes_read() - before < 64 << 10);
}

static void a_buffer_grows_to_most_of_the_limit(void) {
  oslimits_heap_guard guard = started();
  size_t size = 0;
  for (char *buffer = NULL, *grown; size < MIB(300); size += size / 8 + MIB(1), buffer = grown) {
    if (!(grown = oslimits_heap_guard_resize_block(&guard, buffer, size, size + size / 8 + MIB(1), realloc))) break;
    memset(grown + size, 1, size / 8 + MIB(1));
  }
  CHECK(size > MIB(256) / 10 * 8 && size < MIB(256 - 8));
}

typedef struct {
  void **garbage;
  int collections;
} heap;

static void free_garbage(void *vm) {
  heap *self = vm;
  for (void **next; self->garbage; self->garbage = next) next = *self->garbage, free(self->garbage);
  self->collections++;
}

static void trim(void *vm) { (void)vm, malloc_trim(0); }

/* As a VM that cannot collect inside its allocator: 72% of the limit is live, and all else is garbage. */
static void collect_in_time(bool has_threshold) {
  heap self = {0};
  oslimits_heap_guard guard = started();
  guard.vm = &self, guard.collect = trim;
  char *volatile live = memset(malloc(MIB(184)), 1, MIB(184));
  for (size_t total = 0, due = 0; total < MIB(1000) && !any_check_failed; total += 1000) {
    if (has_threshold && total >= due) {
      free_garbage(&self);
      due = total + oslimits_heap_guard_collect_after(&guard);
    }
    if (!has_threshold && guard.may_be_due) oslimits_heap_guard_collect_if_due(&guard, free_garbage);
    CHECK(oslimits_heap_guard_charge(&guard, 1000));
    void **block = malloc(1000);
    *block = self.garbage, self.garbage = block;
  }
  CHECK(live && self.collections < (has_threshold ? 150 : 30));
}

static void a_vm_that_collects_when_told_is_never_refused(void) { collect_in_time(false); }

static void a_vm_that_sets_its_threshold_by_the_guard_is_never_refused(void) { collect_in_time(true); }

RUN_ONE_OF(SCENARIO(threads_that_never_come_back_hold_up_nobody),
           SCENARIO(a_huge_commit_is_refused_without_a_look_at_its_pages),
           SCENARIO(a_buffer_grows_to_most_of_the_limit),
           SCENARIO(a_vm_that_collects_when_told_is_never_refused),
           SCENARIO(a_vm_that_sets_its_threshold_by_the_guard_is_never_refused),
           SCENARIO(commits_count_once_without_pagemap),
           SCENARIO(commits_count_once_though_mincore_calls_every_page_resident),
           SCENARIO(written_pages_that_a_fork_shares_are_not_promised_again),
           SCENARIO(the_child_of_a_threaded_fork_is_guarded),
           SCENARIO(a_signal_handler_does_not_wait_for_its_own_thread))
