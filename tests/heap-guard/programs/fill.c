/* fill [OPTION...]: fills memory under heap guards in container mode until every one refuses,
 * and prints the KiB of its blocks. It never releases a guard. With UNGUARDED set it asks none, as a control.
 *   -t N    fill from N threads, each with a guard
 *   -a      pass each block to the guard, as an allocator does, in place of a charge
 *   -s      they share one guard instead, under a lock
 *   -b N    in blocks of N bytes
 *   -i N    N guards grow a budget and idle, and wake when the memory is full
 *   -x N    before that, N threads each use a guard of their own for a moment and exit
 *   -f N    the threads run in each of N processes, forked while the first one's are at work
 *   -c N    first commit N MiB, and touch them when the memory is full
 *   -n      open no file from the first charge on
 *   -l      lock all memory that is mapped from then on
 *   -w      keep the memory until a signal comes */

#include <errno.h>
#include <oslimits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

enum { MOST_THREADS = 256, STACK = 64 << 10, PAGE = 4096 };

static size_t block = 16 << 10;
/* Shared with forked children. */
static atomic_size_t *total;
static pthread_barrier_t ready;
static pthread_attr_t small_stack;
static bool is_unguarded, is_shared, has_addresses;

static oslimits_heap_guard *started_guards(int count) {
  oslimits_heap_guard *guards = calloc(count + 1, sizeof *guards);
  for (int i = 0; i < count; i++) {
    guards[i] = (oslimits_heap_guard){.size = sizeof *guards, .mode = OSLIMITS_HEAP_GUARD_CONTAINER};
    REQUIRE(oslimits_heap_guard_start(&guards[i]) == OSLIMITS_OK);
  }
  return guards;
}

static void *touch(volatile char *bytes, size_t count) {
  REQUIRE(bytes != NULL);
  for (size_t i = 0; i < count; i += PAGE) bytes[i] = 1;
  return (void *)bytes;
}

/* NULL if the guard refuses. */
static void *allocate(oslimits_heap_guard *guard, size_t size) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (is_unguarded) return touch(malloc(size), size);
  void *found = has_addresses ? malloc(size) : NULL;
  if (is_shared) pthread_mutex_lock(&lock);
  errno = EDOM;
  bool is_admitted = found ? oslimits_heap_guard_add_block(guard, found, size) : oslimits_heap_guard_charge(guard, size);
  REQUIRE(errno == EDOM);
  if (is_shared) pthread_mutex_unlock(&lock);
  if (is_admitted) return touch(found ? found : malloc(size), size);
  free(found);
  return NULL;
}

static void fill(oslimits_heap_guard *guard, size_t size) {
  while (allocate(guard, size)) *total += size;
}

static void *fill_together(void *guard) {
  pthread_barrier_wait(&ready);
  fill(guard, block);
  return NULL;
}

/* Charges for garbage, which is how a guard comes by a large budget. */
static void *work_briefly(void *guard) {
  for (int i = 0; i < 64 && !is_unguarded; i++) oslimits_heap_guard_charge(guard, 1 << 10);
  return NULL;
}

static void *work_and_exit(void *guard) {
  work_briefly(guard);
  if (!is_unguarded) oslimits_heap_guard_charge(guard, 1 << 20);
  return NULL;
}

static void start_threads(pthread_t *threads, int count, oslimits_heap_guard *guards) {
  pthread_barrier_init(&ready, NULL, count + 1);
  for (int i = 0; i < count; i++) {
    REQUIRE(!pthread_create(&threads[i], &small_stack, fill_together, &guards[is_shared ? 0 : i]));
  }
  pthread_barrier_wait(&ready);
}

int main(int argc, char **argv) {
  int busy = 1, idle = 0, exiting = 0, processes = 1, has_files = 1, waits = 0;
  size_t committed = 0;
  is_unguarded = getenv("UNGUARDED");
  for (int option; (option = getopt(argc, argv, "t:asb:i:x:f:c:nlw")) != -1;) {
    REQUIRE(option != '?');
    if (option == 't') busy = atoi(optarg);
    if (option == 'a') has_addresses = true;
    if (option == 's') is_shared = true;
    if (option == 'b') block = atoi(optarg);
    if (option == 'i') idle = atoi(optarg);
    if (option == 'x') exiting = atoi(optarg);
    if (option == 'f') processes = atoi(optarg);
    if (option == 'c') committed = (size_t)atoi(optarg) << 20;
    if (option == 'n') has_files = 0;
    if (option == 'l') REQUIRE(!mlockall(MCL_FUTURE));
    if (option == 'w') waits = 1;
  }
  REQUIRE(busy <= MOST_THREADS);
  total = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, STACK);
  oslimits_heap_guard *busy_guards = started_guards(busy), *idle_guards = started_guards(idle);
  oslimits_heap_guard *abandoned_guards = started_guards(exiting);
  if (!has_files) REQUIRE(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}));

  char *heap = mmap(NULL, committed + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (committed > 0) {
    REQUIRE(is_unguarded || oslimits_heap_guard_commit(started_guards(1), heap, committed));
    touch(heap + committed / 2, committed / 4);
  }
  pthread_t threads[MOST_THREADS];
  for (int i = 0; i < idle; i++) work_briefly(&idle_guards[i]);
  for (int i = 0; i < exiting; i++) {
    REQUIRE(!pthread_create(threads, &small_stack, work_and_exit, &abandoned_guards[i]));
    pthread_join(threads[0], NULL);
  }

  start_threads(threads, busy, busy_guards);
  pid_t parent = getpid();
  int is_child = 0;
  for (int i = 1; i < processes && !is_child; i++) is_child = fork() == 0;
  /* A stopped child would keep the output open after the kernel has killed its parent. */
  if (is_child) REQUIRE(!prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent);
  if (is_child) start_threads(threads, busy, started_guards(busy));
  for (int i = 0; i < busy; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < idle; i++) fill(&idle_guards[i], 1 << 10);
  touch(heap, committed);

  /* A child keeps its memory until all are full. */
  if (is_child) return raise(SIGSTOP);
  pid_t children[MOST_THREADS];
  int status;
  for (int i = 1; i < processes; i++) {
    children[i] = waitpid(-1, &status, WUNTRACED);
    REQUIRE(children[i] > 0 && WIFSTOPPED(status));
  }
  printf("%zu\n", (*total + committed) >> 10);
  if (waits && !fflush(stdout)) pause();
  for (int i = 1; i < processes; i++) kill(children[i], SIGCONT);
  while (wait(&status) > 0) REQUIRE(status == 0);
}
