// calls SCENARIO: the C library's ways to get memory, under a limit of 64 MiB with nothing else in it.

#include "../../support/programs/scenarios.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

// After a failed check, a scenario could fill the machine.
#define REQUIRE(condition) (CHECK(condition), any_check_failed ? _exit(1) : (void)0)
#define LIMIT MIB(64)
#define READ_WRITE (PROT_READ | PROT_WRITE)

// It allocates nothing, so that a scenario decides which request follows a refusal.
static size_t resident(void) {
  size_t pages = 0, of_files = 0;
  char line[128] = "";
  int statm = open("/proc/self/statm", O_RDONLY);
  REQUIRE(read(statm, line, sizeof line - 1) > 0 && sscanf(line, "%*u %zu %zu", &pages, &of_files) == 2);
  close(statm);
  return (pages - of_files) * (size_t)getpagesize();
}

static void *map(void *at, size_t bytes, int access, int flags) {
  void *start = mmap(at, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

static char *reservation;

static void *by_calloc(size_t bytes) { return calloc(1, bytes); }
static void *by_realloc(size_t bytes) { return realloc(NULL, bytes); }
static void *by_aligned_alloc(size_t bytes) { return aligned_alloc(64, bytes); }
static void *by_memalign(size_t bytes) { return memalign(64, bytes); }
static void *by_mmap(size_t bytes) { return map(NULL, bytes, READ_WRITE, 0); }

static void *by_posix_memalign(size_t bytes) {
  void *block = NULL;
  errno = posix_memalign(&block, 64, bytes);
  REQUIRE((errno == 0) == (block != NULL));
  return block;
}

// Writes blocks until one is refused or twice the limit is taken, and chains them.
static void **fill(void *(*get)(size_t), size_t bytes) {
  void **last = NULL, **block;
  for (size_t total = 0; (block = get(bytes)); total += bytes) {
    REQUIRE(total < 2 * LIMIT);
    memset(block, 1, bytes);
    *block = last;
    last = block;
  }
  REQUIRE(errno == ENOMEM);
  REQUIRE(resident() > LIMIT / 4 * 3 && resident() < LIMIT);
  return last;
}

static void free_all(void **last) {
  for (void **before; last; last = before) {
    before = *last;
    free(last);
  }
}

static void each_allocating_call_fails(void) {
  void *(*const calls[])(size_t) = {malloc,           by_calloc,   by_realloc,
                                    by_aligned_alloc, by_memalign, by_posix_memalign};
  for (size_t index = 0; index < sizeof calls / sizeof *calls; index++) {
    free_all(fill(calls[index], 512));
    free_all(fill(calls[index], MIB(1) / 2));
  }
}

static void memory_is_filled_again_and_again_with_room_for_a_handler(void) {
  for (int round = 0; round < 20; round++) {
    void **held = fill(malloc, round % 2 ? 200 : 300000), *handlers[64];
    for (int index = 0; index < 64; index++) {
      REQUIRE((handlers[index] = malloc(index ? 32768 : 24)));
      memset(handlers[index], 1, index ? 32768 : 24);
    }
    for (int index = 0; index < 64; index++) free(handlers[index]);
    free_all(held);
  }
}

static void a_retry_does_not_take_the_handlers_room(void) {
  fill(malloc, 200);
  void *volatile of_a_collector = malloc(4000), *volatile again = malloc(200);
  REQUIRE(of_a_collector && !again);
  for (int count = 0; count < 10000; count++) REQUIRE((again = malloc(200)));
}

static void arenas_are_refused(void) {
  fill(by_mmap, MIB(1));
  // A handler's room is for smaller ones.
  REQUIRE(!by_mmap(MIB(1)) && !by_mmap(MIB(1)) && by_mmap(MIB(1) / 2));
}

// As Python gets its small objects once its arenas are full.
static void *by_arena_or_malloc(size_t bytes) {
  static char *next, *end;
  if (next == end) {
    if (!(next = end = by_mmap(MIB(1)))) return malloc(bytes);
    end += MIB(1);
  }
  return (next += bytes) - bytes;
}

static void malloc_in_place_of_arenas_is_refused_and_a_handler_gets_no_arena(void) {
  fill(by_arena_or_malloc, 256);
  REQUIRE(resident() < LIMIT - MIB(6) && !by_mmap(MIB(1)));
  for (size_t total = 0; total < MIB(2); total += 256) REQUIRE(by_arena_or_malloc(256));
}

static void *fill_with_arenas(void *argument) { return fill(by_mmap, MIB(1)), argument; }

static void a_thread_that_finds_no_arena_for_a_few_objects_gets_them(void) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, fill_with_arenas, NULL) == 0 && pthread_join(thread, NULL) == 0);
  for (int count = 0; count < 200; count++) REQUIRE(by_arena_or_malloc(256));
}

static void small_mappings_are_refused(void) { fill(by_mmap, 16384); }

static void the_refusal_of_a_piece_and_its_header_waits_for_another_request(void) {
  void *volatile header, *volatile other = &reservation;
  for (size_t total = 0; other; total += 32768) {
    void *piece = by_mmap(32768);
    REQUIRE(total < LIMIT && piece && (header = calloc(1, 344)));
    memset(piece, 1, 32768);
    if (total % (8 * 32768) == 0) other = malloc(100);
  }
}

static void *by_mprotect(size_t bytes) {
  reservation += bytes;
  return mprotect(reservation, bytes, READ_WRITE) == 0 ? reservation : NULL;
}

static void *by_fixed_mmap(size_t bytes) { return map(reservation += bytes, bytes, READ_WRITE, MAP_FIXED); }

static void commits_are_refused_and_written_pages_are_not(void) {
  REQUIRE((reservation = map(NULL, 4 * LIMIT, PROT_NONE, MAP_NORESERVE)));
  void **last = fill(by_mprotect, MIB(1));
  fill(by_fixed_mmap, MIB(1));
  // As a compiler at run time does with its code.
  REQUIRE(mprotect(last, MIB(1), PROT_READ) == 0 && mprotect(last, MIB(1), READ_WRITE) == 0);
}

static void a_growing_mapping_is_refused(void) {
  size_t size = MIB(1);
  char *start = by_mmap(size), *moved;
  for (; (moved = mremap(start, size, size + MIB(1), MREMAP_MAYMOVE)) != MAP_FAILED; size += MIB(1)) {
    REQUIRE(size < LIMIT);
    memset((start = moved) + size, 1, MIB(1));
  }
  REQUIRE(errno == ENOMEM && size > LIMIT / 4 * 3);
}

static void *by_sbrk(size_t bytes) {
  void *start = sbrk((intptr_t)bytes);
  return start == (void *)-1 ? NULL : start;
}

static void *by_brk(size_t bytes) {
  char *start = sbrk(0);
  return brk(start + bytes) == 0 ? start : NULL;
}

static void the_break_is_refused(void) {
  fill(by_sbrk, MIB(1));
  fill(by_brk, MIB(1));
}

static void *nothing(void *argument) { return argument; }

static void reservations_and_stacks_are_neither_refused_nor_written(void) {
  char *heap = map(NULL, 8 * LIMIT, PROT_NONE, 0);
  REQUIRE(heap && mprotect(heap, 4 * LIMIT, READ_WRITE) == 0);
  REQUIRE(map(heap + 4 * LIMIT, 4 * LIMIT, READ_WRITE, MAP_FIXED) && by_mmap(4 * LIMIT));
  for (int count = 0; count < 256; count++) REQUIRE(by_mmap(MIB(1)));
  REQUIRE(resident() < MIB(4));
  REQUIRE(!map(NULL, LIMIT, READ_WRITE, MAP_POPULATE) && errno == ENOMEM);

  fill(malloc, MIB(1));
  fill(by_mmap, MIB(1));
  pthread_t thread;
  REQUIRE(map(NULL, MIB(1), READ_WRITE, MAP_STACK) && map(NULL, MIB(1), READ_WRITE, MAP_NORESERVE));
  REQUIRE(by_mmap(LIMIT) && map(NULL, MIB(1), PROT_NONE, 0));
  REQUIRE(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void unwritten_blocks_count_until_they_are_freed(void) {
  for (int round = 0; round < 3; round++) {
    char *buffers[40];
    int count = 0;
    while (count < 40 && (buffers[count] = calloc(2, MIB(1)))) count++;
    REQUIRE(count >= 22 && count < 32);
    while (count-- > 0) {
      if (round == 2) memset(buffers[count], 1, MIB(2));
      REQUIRE(resident() < LIMIT);
      free(buffers[count]);
    }
  }
}

static void a_huge_block_stays_unwritten(void) {
  void *volatile block = malloc(MIB(40)), *volatile second = malloc(MIB(40));
  REQUIRE(block && !second && resident() < MIB(8));
  free(block);
  REQUIRE((block = calloc(40, MIB(1))) && resident() < MIB(8));
}

static size_t peak(void) {
  char line[256];
  size_t kibibytes = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (status && fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %zu", &kibibytes) != 1) {}
  REQUIRE(kibibytes > 0 && fclose(status) == 0);
  return kibibytes << 10;
}

// With these settings glibc, like the other allocators, clears and copies even huge blocks.
static void use_only_the_heap(void) {
#ifdef M_MMAP_MAX
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
#endif
}

static void calloc_is_refused_before_it_clears(void) {
  use_only_the_heap();
  char *volatile block = malloc(MIB(40));
  REQUIRE(block);
  memset(block, 1, MIB(40));
  free(block);
  REQUIRE((block = calloc(40, MIB(1))));
  for (size_t index = 0; index < MIB(40); index++) REQUIRE(block[index] == 0);
  free(block);
  REQUIRE(!(block = calloc(2, LIMIT)) && errno == ENOMEM && peak() < LIMIT);
}

static void realloc_is_refused_and_keeps_the_contents(void) {
  use_only_the_heap();
  size_t count = 0, step = MIB(3) / sizeof count, *numbers = NULL, *grown;
  while ((grown = realloc(numbers, (count + step) * sizeof count))) {
    REQUIRE(count * sizeof count < LIMIT);
    numbers = grown;
    for (size_t end = count + step; count < end; count++) numbers[count] = count;
    // So that it cannot grow in place.
    void *volatile neighbour = malloc(65536);
    if (!neighbour) break;
  }
  // An allocator that copies the block may keep the old copies for a while, and those are in use too.
  REQUIRE(errno == ENOMEM && resident() > LIMIT / 4 * 3 && count * sizeof count < LIMIT - MIB(8));
  for (size_t index = 0; index < count; index++) REQUIRE(numbers[index] == index);
  REQUIRE(realloc(numbers, 1000));
}

// jemalloc's block has 48 MiB from the start.
static void realloc_within_the_allocators_size_is_refused_too(void) {
  char *volatile block = malloc(MIB(41)), *volatile other;
  REQUIRE(block);
  memset(block, 1, MIB(41));
  while (resident() < MIB(50)) {
    REQUIRE((other = malloc(MIB(1))));
    memset(other, 1, MIB(1));
  }
  REQUIRE(!realloc(block, MIB(48)) && errno == ENOMEM);
}

// As Python receives from a socket.
static void *by_shrinking(size_t bytes) {
  void *block = malloc(MIB(1) / 4);
  return block ? realloc(block, bytes) : NULL;
}

static void large_blocks_that_are_shrunk_and_kept_are_refused(void) { fill(by_shrinking, 4000); }

static void *by_strdup(size_t bytes) {
  static char text[MIB(1)];
  memset(text, 'x', bytes - 1), text[bytes - 1] = 0;
  return strdup(text);
}

static void *by_strndup(size_t bytes) {
  static char text[MIB(1)];
  return strndup(memset(text, 'x', bytes), bytes - 1);
}

static void *by_reallocarray(size_t bytes) {
  void *(*call)(void *, size_t, size_t) = dlsym(RTLD_DEFAULT, "reallocarray");
  void *first = call(NULL, 2, 4), *grown = first ? call(first, bytes / 4, 4) : NULL;
  if (!grown) free(first), errno = ENOMEM;
  return grown;
}

// mimalloc has its own.
static void copies_and_arrays_are_refused(void) {
  void *(*const calls[])(size_t) = {by_strdup, by_strndup, by_reallocarray};
  for (size_t index = 0; index < sizeof calls / sizeof *calls; index++) {
    free_all(fill(calls[index], 512));
    free_all(fill(calls[index], MIB(1) / 2));
  }
}

// jemalloc has its own from 5.3.1 on.
static void blocks_that_are_freed_with_their_size_stop_counting(void) {
  void (*free_sized)(void *, size_t) = dlsym(RTLD_DEFAULT, "free_sized");
  void (*free_aligned_sized)(void *, size_t, size_t) = dlsym(RTLD_DEFAULT, "free_aligned_sized");
  const size_t mebibytes[] = {30, 22, 36, 26, 16, 40};
  for (int index = 0; index < 24; index++) {
    size_t bytes = MIB(mebibytes[index % 6]);
    char *volatile block = index < 12 ? malloc(bytes) : aligned_alloc(4096, bytes);
    REQUIRE(block);
    *block = 1;
    index < 12 ? free_sized(block, bytes) : free_aligned_sized(block, 4096, bytes);
  }
}

static void *fill_and_free(void *argument) {
  free_all(fill(malloc, 1000));
  return argument;
}

static void the_smallest_stack_is_enough(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  REQUIRE(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, 16384) == 0);
  REQUIRE(pthread_create(&thread, &attributes, fill_and_free, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void *churn(void *argument) {
  for (;;) {
    void *volatile block = malloc(MIB(1) / 4);
    free(block);
  }
  return argument;
}

static void children_of_a_threaded_process_are_guarded(void) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, churn, NULL) == 0);
  for (int count = 0, status; count < 5; count++) {
    pid_t child = fork();
    if (child == 0) _exit(!fill(malloc, MIB(1)));
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
  }
}

// Another thread stands for another process, as each has a guard of its own.
static void *carry_on(void *barrier) {
  void *volatile blocks[100];
  for (int round = 0; round < 300; round++) {
    for (int index = 0; index < 100; index++) REQUIRE((blocks[index] = malloc(1000)));
    for (int index = 0; index < 100; index++) free(blocks[index]);
    if (round == 0) pthread_barrier_wait(barrier), pthread_barrier_wait(barrier);
  }
  return NULL;
}

static void a_thread_that_does_not_grow_is_spared(void) {
  pthread_barrier_t barrier;
  pthread_t thread;
  REQUIRE(pthread_barrier_init(&barrier, NULL, 2) == 0 && pthread_create(&thread, NULL, carry_on, &barrier) == 0);
  pthread_barrier_wait(&barrier);
  fill(malloc, 200);
  pthread_barrier_wait(&barrier);
  REQUIRE(pthread_join(thread, NULL) == 0);
}

static void *fill_and_handle(void *argument) {
  fill(malloc, 200);
  void *volatile message = malloc(24), *volatile trace = malloc(8000);
  REQUIRE(message && trace);
  return argument;
}

static void threads_that_fill_in_turn_leave_room_for_handlers_and_for_the_main_thread(void) {
  for (int count = 0; count < 32; count++) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, fill_and_handle, NULL) == 0 && pthread_join(thread, NULL) == 0);
    void *volatile report = malloc(count % 31 == 0 ? 8000 : 24);
    REQUIRE(report);
  }
}

static void bad_arguments_and_errno_are_as_ever(void) {
  void *volatile block = NULL, *aligned = &aligned;
  volatile size_t most = SIZE_MAX;
  REQUIRE(!(block = calloc(most, 2)) && !(block = malloc(most)));
  REQUIRE(posix_memalign(&aligned, 3, MIB(1)) == EINVAL && posix_memalign(&aligned, 3, 8) == EINVAL);
  REQUIRE(aligned == &aligned && !map(NULL, 0, READ_WRITE, 0) && errno == EINVAL);
  free(NULL);
  for (size_t bytes = 1; bytes < MIB(16); bytes *= 2) {
    errno = EDOM;
    REQUIRE((block = realloc(block, bytes)) && *(volatile int *)&errno == EDOM);
  }
}

static int was_refused_before_main;

__attribute__((constructor)) static void before_main(void) {
  void *volatile block = getenv("ASK_BEFORE_MAIN") ? malloc(LIMIT) : &was_refused_before_main;
  was_refused_before_main = !block;
}

static void a_constructor_is_refused(void) { REQUIRE(was_refused_before_main); }

RUN_ONE_OF(SCENARIO(each_allocating_call_fails),
           SCENARIO(memory_is_filled_again_and_again_with_room_for_a_handler),
           SCENARIO(a_retry_does_not_take_the_handlers_room),
           SCENARIO(arenas_are_refused),
           SCENARIO(malloc_in_place_of_arenas_is_refused_and_a_handler_gets_no_arena),
           SCENARIO(the_refusal_of_a_piece_and_its_header_waits_for_another_request),
           SCENARIO(a_thread_that_finds_no_arena_for_a_few_objects_gets_them),
           SCENARIO(small_mappings_are_refused),
           SCENARIO(commits_are_refused_and_written_pages_are_not),
           SCENARIO(a_growing_mapping_is_refused),
           SCENARIO(the_break_is_refused),
           SCENARIO(reservations_and_stacks_are_neither_refused_nor_written),
           SCENARIO(unwritten_blocks_count_until_they_are_freed),
           SCENARIO(a_huge_block_stays_unwritten),
           SCENARIO(calloc_is_refused_before_it_clears),
           SCENARIO(realloc_is_refused_and_keeps_the_contents),
           SCENARIO(realloc_within_the_allocators_size_is_refused_too),
           SCENARIO(large_blocks_that_are_shrunk_and_kept_are_refused),
           SCENARIO(copies_and_arrays_are_refused),
           SCENARIO(blocks_that_are_freed_with_their_size_stop_counting),
           SCENARIO(the_smallest_stack_is_enough),
           SCENARIO(children_of_a_threaded_process_are_guarded),
           SCENARIO(a_thread_that_does_not_grow_is_spared),
           SCENARIO(threads_that_fill_in_turn_leave_room_for_handlers_and_for_the_main_thread),
           SCENARIO(bad_arguments_and_errno_are_as_ever),
           SCENARIO(a_constructor_is_refused))
