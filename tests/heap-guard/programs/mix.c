/* mix none|charge|block SEED THREADS LARGEST_BYTES QUOTA_KIB: a healthy program. Its threads
 * allocate, write, hold and free blocks of random sizes, and never hold more than the quota together.
 * Between blocks they sleep, compute or go straight on. It uses no guard, or charges, or passes its
 * blocks. It prints "REFUSALS LONGEST_CHECK_MS". There are more threads than CPUs, so a check's time is its own CPU
 * time, plus the time in which no thread ran. */

#include <malloc.h>
#include <oslimits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 64, MOST_HELD = 8, PAGE = 4096, TURNOVER = 3 };

static const char *calls;
static size_t largest, quota, quota_left;
static atomic_long still_to_allocate, refusals, longest_check_ms;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t ready;
static _Thread_local oslimits_heap_guard guard;

static long ms(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void collect(void *vm) { (void)vm, malloc_trim(0); }

static void *allocate(size_t bytes) {
  if (!guard.size && strcmp(calls, "none")) {
    guard = (oslimits_heap_guard){.size = sizeof guard, .mode = OSLIMITS_HEAP_GUARD_CONTAINER, .collect = collect};
    oslimits_heap_guard_start(&guard);
  }
  volatile char *block = strcmp(calls, "block") ? NULL : malloc(bytes);
  if (guard.size && !(bytes < OSLIMITS_LARGE_BLOCK && oslimits_heap_guard_try_charge(&guard, bytes))) {
    long busy = -ms(CLOCK_PROCESS_CPUTIME_ID), own = -ms(CLOCK_THREAD_CPUTIME_ID), passed = -ms(CLOCK_MONOTONIC);
    refusals += !(block ? oslimits_heap_guard_add_block(&guard, (char *)block, bytes)
                        : oslimits_heap_guard_charge(&guard, bytes));
    passed += ms(CLOCK_MONOTONIC), own += ms(CLOCK_THREAD_CPUTIME_ID), busy += ms(CLOCK_PROCESS_CPUTIME_ID);
    long took = own + (passed > busy ? passed - busy : 0);
    if (took > longest_check_ms) longest_check_ms = took;
  }
  if (!block) block = malloc(bytes);
  for (size_t at = 0; at < bytes; at += PAGE) block[at] = 1;
  return (void *)block;
}

static void release(void *block, size_t bytes) {
  if (!strcmp(calls, "block")) oslimits_heap_guard_remove_block(block, bytes);
  free(block);
  pthread_mutex_lock(&lock);
  quota_left += bytes;
  pthread_cond_broadcast(&freed);
  pthread_mutex_unlock(&lock);
}

static bool take_quota(size_t bytes, bool may_wait) {
  pthread_mutex_lock(&lock);
  while (may_wait && quota_left < bytes) pthread_cond_wait(&freed, &lock);
  bool is_taken = quota_left >= bytes;
  if (is_taken) quota_left -= bytes;
  pthread_mutex_unlock(&lock);
  return is_taken;
}

static void *work(void *argument) {
  unsigned seed = (unsigned)(size_t)argument;
  struct { void *block; size_t bytes; } held[MOST_HELD];
  size_t first = 0, end = 0;
  pthread_barrier_wait(&ready);
  while (still_to_allocate > 0) {
    size_t bytes = 1 + (size_t)rand_r(&seed) % (largest >> rand_r(&seed) % 3 * 3);
    still_to_allocate -= (long)(bytes + 16 * PAGE);
    for (; end - first == MOST_HELD || !take_quota(bytes, first == end); first++) {
      release(held[first % MOST_HELD].block, held[first % MOST_HELD].bytes);
    }
    held[end % MOST_HELD].bytes = bytes;
    held[end++ % MOST_HELD].block = allocate(bytes);
    int pause = rand_r(&seed) % 16;
    if (pause == 0) usleep(3000);
    for (long until = ms(CLOCK_MONOTONIC) + 2; pause == 1 && ms(CLOCK_MONOTONIC) < until;) continue;
  }
  for (; first < end; first++) release(held[first % MOST_HELD].block, held[first % MOST_HELD].bytes);
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 6 || atoi(argv[3]) > MOST_THREADS) return 2;
  int count = atoi(argv[3]);
  calls = argv[1], largest = (size_t)atol(argv[4]), quota = (size_t)atol(argv[5]) << 10;
  still_to_allocate = (long)(TURNOVER * quota);
  /* So that the peak depends little on how the threads take turns. */
  mallopt(M_MMAP_THRESHOLD, 4 * PAGE);
  pthread_t threads[MOST_THREADS];
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 64 << 10);
  pthread_barrier_init(&ready, NULL, count + 1);
  for (int i = 0; i < count; i++) {
    if (pthread_create(&threads[i], &small_stack, work, (void *)(size_t)(atoi(argv[2]) * MOST_THREADS + i))) return 1;
  }
  release(allocate(quota), quota);
  pthread_barrier_wait(&ready);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  printf("%ld %ld\n", refusals, longest_check_ms);
}
