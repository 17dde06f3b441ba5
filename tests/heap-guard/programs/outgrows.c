/* Programs that outgrow their limit, and so must be refused before they are killed or stalled.
 * Each prints the MiB that it held at the refusal.
 *   heap_guard_outgrows plain       fills in blocks of 64 KiB
 *   heap_guard_outgrows lazy        fills, gives all back with MADV_FREE, and fills the same pages again
 *   heap_guard_outgrows read MIB    commits MIB and only reads them, fills, and then writes them
 *   heap_guard_outgrows regions N   bump-allocates in N regions, where a first touch may take a huge page
 *   heap_guard_outgrows upto MIB    the same as plain, but stops at MIB */
#include <oslimits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { KIB = 1 << 10, MIB = 1 << 20, PAGE = 4 * KIB, HUGE = 2 * MIB, BLOCK = 64 * KIB };
static oslimits_heap_guard guard = {.size = sizeof guard, .mode = OSLIMITS_HEAP_GUARD_CONTAINER};

static char *reserve(size_t bytes, int advice) {
  char *start = mmap(NULL, bytes + HUGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  start += -(size_t)start % HUGE;
  madvise(start, bytes, advice);
  return start;
}

static void touch(volatile char *start, size_t bytes) {
  for (size_t at = 0; at < bytes; at += PAGE) start[at] = 1;
}

static size_t fill(char *heap, size_t most) {
  size_t used = 0;
  for (; used < most && oslimits_heap_guard_charge(&guard, BLOCK); used += BLOCK) touch(heap + used, BLOCK);
  return used;
}

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  size_t number = argc > 2 ? (size_t)atoi(argv[2]) : 0, most = 1024 * (size_t)MIB, used = 0;
  char *heap = reserve(most, MADV_NOHUGEPAGE);
  oslimits_heap_guard_start(&guard);
  if (!strcmp(argv[1], "lazy")) {
    madvise(heap, fill(heap, most), MADV_FREE);
    used = fill(heap, most);
  } else if (!strcmp(argv[1], "read")) {
    volatile char *table = reserve(number * MIB, MADV_NOHUGEPAGE);
    if (!oslimits_heap_guard_commit(&guard, (char *)table, number * MIB)) return 1;
    for (size_t at = 0; at < number * MIB; at += PAGE) (void)table[at];
    used = fill(heap, most) + number * MIB;
    touch(table, number * MIB);
  } else if (!strcmp(argv[1], "regions")) {
    char *next[256];
    for (size_t i = 0; i < number; i++) next[i] = reserve(most, MADV_HUGEPAGE);
    for (; oslimits_heap_guard_charge(&guard, KIB); used += KIB) {
      char **region = &next[(size_t)rand() % number];
      touch(*region, KIB), *region += KIB;
    }
  } else {
    used = fill(heap, number ? number * MIB : most);
  }
  printf("%zu\n", used / MIB);
}
