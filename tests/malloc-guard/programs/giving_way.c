// giving_way SCENARIO: programs that go on after a refusal, under a limit of 64 MiB that nothing enforces.

#include "../../support/programs/scenarios.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>

#define LIMIT MIB(64)

// 64 refusals, each with a retry.
enum { MOST_REFUSALS = 128 };

static void **kept;
static size_t held;

static bool keep(void **block, size_t bytes) {
  if (!block || block == MAP_FAILED) return false;
  memset(block, 1, bytes);
  *block = kept, kept = block, held += bytes;
  return true;
}

static bool by_malloc(size_t bytes) { return keep(malloc(bytes), bytes); }

static bool by_mmap(size_t bytes) {
  return keep(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes);
}

static void *in_thread(void *bytes) {
  bool is_served = true;
  for (int i = 0; i < 10 && is_served; i++) is_served = by_malloc((size_t)bytes);
  return is_served ? bytes : NULL;
}

static bool by_new_thread(size_t bytes) {
  pthread_t thread;
  void *result = NULL;
  CHECK(pthread_create(&thread, NULL, in_thread, (void *)bytes) == 0 && pthread_join(thread, &result) == 0);
  return result;
}

static void free_down_to(size_t most, size_t bytes) {
  for (void **before; kept && held > most; kept = before, held -= bytes) before = *kept, free(kept);
}

// It is refused near the limit, and then gets past it.
static void leak(bool (*request)(size_t), size_t bytes) {
  int refusals = 0;
  while (held < LIMIT + MIB(8) && refusals <= MOST_REFUSALS) {
    if (!request(bytes) && refusals++ == 0) CHECK(held + bytes > LIMIT / 4 * 3 && held < LIMIT);
  }
  CHECK(refusals >= 3 && refusals <= MOST_REFUSALS);
}

static void a_leak_of_any_size_is_refused_then_let_through_and_after_freeing_refused_again(void) {
  const size_t sizes[] = {500, 100000, MIB(1), MIB(20), 500};
  for (int i = 0; i < 5; i++) leak(by_malloc, sizes[i]), free_down_to(0, sizes[i]);
}

static void a_leak_of_mappings_is_let_through(void) { leak(by_mmap, MIB(1)); }

static void a_leak_with_a_thread_for_each_request_is_let_through(void) { leak(by_new_thread, 30000); }

static bool five_blocks_or_none(size_t bytes) {
  size_t before = held;
  bool is_served = true;
  for (int i = 0; i < 5 && is_served; i++) is_served = by_malloc(bytes / 5);
  if (!is_served) free_down_to(before, bytes / 5);
  return is_served;
}

static void a_leak_that_frees_its_unfinished_request_is_let_through(void) { leak(five_blocks_or_none, MIB(5)); }

static void oversized_requests_are_refused_for_ever(void) {
  while (held < LIMIT / 2) CHECK(by_malloc(100000));
  for (int i = 0; i < 2000 && !any_check_failed; i++) {
    void *volatile block = malloc(i % 2 ? MIB(1024) : MIB(30)), *volatile reply = malloc(200);
    CHECK(!block && reply);
    free(reply);
  }
}

RUN_ONE_OF(SCENARIO(a_leak_of_any_size_is_refused_then_let_through_and_after_freeing_refused_again),
           SCENARIO(a_leak_of_mappings_is_let_through),
           SCENARIO(a_leak_with_a_thread_for_each_request_is_let_through),
           SCENARIO(a_leak_that_frees_its_unfinished_request_is_let_through),
           SCENARIO(oversized_requests_are_refused_for_ever))
