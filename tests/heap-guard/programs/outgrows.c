/* Programs that outgrow their limit, and so must be refused before they are killed or stalled.
 * Each prints the MiB that it held at the refusal. With UNGUARDED set they ask no guard, as a control.
 *   outgrows plain       fills in blocks of 64 KiB
 *   outgrows lazy        fills, gives all back with MADV_FREE, and fills the same pages again
 *   outgrows read MIB    commits MIB and only reads them, fills, and then writes them
 *   outgrows regions N   bump-allocates in N regions, where a first touch may take a huge page.
 *                        It holds those pages whole, so it prints its resident size */
#include <oslimits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { KIB = 1 << 10, MIB = 1 << 20, PAGE = 4 * KIB, HUGE = 2 * MIB, BLOCK = 64 * KIB };
static oslimits_heap_guard guard = {.size = sizeof guard, .mode = OSLIMITS_HEAP_GUARD_CONTAINER};
static bool is_unguarded;

static char *reserve(size_t bytes, int advice) {
  char *start = mmap(NULL, bytes + HUGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  start += -(size_t)start % HUGE;
  madvise(start, bytes, advice);
  return start;
}

static void touch(volatile char *start, size_t bytes) {
  for (size_t at = 0; at < bytes; at += PAGE) start[at] = 1;
}

static bool charge(size_t bytes) { return is_unguarded || oslimits_heap_guard_charge(&guard, bytes); }

static size_t resident_bytes(void) {
  size_t resident, shared;
  FILE *statm = fopen("/proc/self/statm", "r");
  if (!statm || fscanf(statm, "%*u %zu %zu", &resident, &shared) != 2) exit(1);
  return (resident - shared) * PAGE;
}

static size_t fill(char *heap, size_t most) {
  size_t used = 0;
  for (; used < most && charge(BLOCK); used += BLOCK) touch(heap + used, BLOCK);
  return used;
}

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  size_t number = argc > 2 ? (size_t)atoi(argv[2]) : 0, most = 1024 * (size_t)MIB, used = 0;
  char *heap = reserve(most, MADV_NOHUGEPAGE);
  is_unguarded = getenv("UNGUARDED");
  if (!is_unguarded) oslimits_heap_guard_start(&guard);
  if (!strcmp(argv[1], "lazy")) {
    madvise(heap, fill(heap, most), MADV_FREE);
    used = fill(heap, most);
  } else if (!strcmp(argv[1], "read")) {
    volatile char *table = reserve(number * MIB, MADV_NOHUGEPAGE);
    if (!is_unguarded && !oslimits_heap_guard_commit(&guard, (char *)table, number * MIB)) return 1;
    for (size_t at = 0; at < number * MIB; at += PAGE) (void)table[at];
    used = fill(heap, most) + number * MIB;
    touch(table, number * MIB);
  } else if (!strcmp(argv[1], "regions")) {
    char *next[256];
    for (size_t i = 0; i < number; i++) next[i] = reserve(most, MADV_HUGEPAGE);
    while (charge(KIB)) {
      char **region = &next[(size_t)rand() % number];
      touch(*region, KIB), *region += KIB;
    }
    used = resident_bytes();
  } else {
    used = fill(heap, most);
  }
  printf("%zu\n", used / MIB);
}
