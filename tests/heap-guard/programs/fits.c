/* Programs that fit their limit, and so must be neither refused nor held up. Each prints
 * "REFUSALS LONGEST_CHECK_MS". With UNGUARDED set they charge nothing, as a control.
 *   fits pool THREADS MIB   threads take turns to fill and free one buffer, and idle between turns
 *   fits array MIB          one thread slowly fills an array while another allocates and frees 1 KiB
 *   fits child MIB          a thread fills and frees a buffer; a child grows a little; then 64 KiB
 *   fits holes MIB          fills huge pages, returns 3/4 of each, and allocates that much again */
#include <malloc.h>
#include <oslimits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { KIB = 1 << 10, MIB = 1 << 20, PAGE = 4 * KIB };
static _Atomic long refusals, longest_check_ms;
static _Atomic int is_over;
static int is_guarded;
static size_t size;
static sem_t turn[64], done;
static _Thread_local oslimits_heap_guard guard;

static long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void collect(void *vm) { (void)vm, malloc_trim(0); }

/* Touches the block, with a pause after each 256 KiB if it `is_slow`. */
static void *allocate(size_t bytes, int is_slow) {
  if (is_guarded && !guard.size) {
    guard = (oslimits_heap_guard){.size = sizeof guard, .mode = OSLIMITS_HEAP_GUARD_CONTAINER, .collect = collect};
    oslimits_heap_guard_start(&guard);
  }
  if (is_guarded && !oslimits_heap_guard_try_charge(&guard, bytes)) {
    long start = now_ms();
    int is_admitted = oslimits_heap_guard_check(&guard, bytes);
    long took = now_ms() - start;
    if (took > longest_check_ms) longest_check_ms = took;
    refusals += !is_admitted;
    if (!is_admitted) return NULL;
  }
  volatile char *block = malloc(bytes);
  for (size_t at = 0; at < bytes; at += PAGE) {
    block[at] = 1;
    if (is_slow && at % (256 * KIB) == 0) usleep(1000);
  }
  return (void *)block;
}

static void *serve(void *my_turn) {
  while (sem_wait(my_turn) == 0) free(allocate(size, 0)), sem_post(&done);
  return NULL;
}

static void *churn_small(void *unused) {
  while (!is_over) free(allocate(KIB, 0));
  return unused;
}

static void serve_in_turn(int threads, int requests) {
  pthread_t thread;
  mallopt(M_MMAP_THRESHOLD, 128 * KIB);
  for (int i = 0; i < threads; i++) pthread_create(&thread, NULL, serve, &turn[i]);
  for (int i = 0; i < requests; i++) sem_post(&turn[i % threads]), sem_wait(&done);
}

static void refill_holes(void) {
  char *start = aligned_alloc(2 * MIB, size);
  madvise(start, size, MADV_HUGEPAGE);
  memset(start, 1, size);
  if (system("grep -q '^AnonHugePages: *[1-9]' /proc/$PPID/smaps_rollup")) puts("no huge pages"), exit(1);
  madvise(start, size, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < size; at += 2 * MIB) madvise(start + at, 3 * MIB / 2, MADV_DONTNEED);
  for (size_t at = 0; at < size; at += 2 * MIB) allocate(3 * MIB / 2, 0);
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  is_guarded = !getenv("UNGUARDED");
  for (int i = 0; i < 64; i++) sem_init(&turn[i], 0, 0);
  sem_init(&done, 0, 0);
  size = (size_t)atoi(argv[strcmp(argv[1], "pool") ? 2 : 3]) * MIB;
  if (!strcmp(argv[1], "pool")) {
    serve_in_turn(atoi(argv[2]), 2 * atoi(argv[2]));
  } else if (!strcmp(argv[1], "array")) {
    pthread_t other;
    pthread_create(&other, NULL, churn_small, NULL);
    usleep(100000), allocate(size, 1), sleep(2);
    is_over = 1;
    pthread_join(other, NULL);
  } else if (!strcmp(argv[1], "holes")) {
    refill_holes();
  } else if (!strcmp(argv[1], "child")) {
    serve_in_turn(1, 1);
    pid_t child = fork();
    if (child == 0) is_guarded = 0, allocate(4 * MIB, 0), pause();
    usleep(600000), allocate(64 * KIB, 0), kill(child, SIGKILL);
  } else {
    return 2;
  }
  printf("%ld %ld\n", refusals, longest_check_ms);
}
