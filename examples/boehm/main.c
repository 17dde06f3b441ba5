/* boehm-vm [LIVE_MIB]
 *
 * The smallest use of the heap guard, in a VM on Boehm's collector. Without an argument it leaks until
 * it is refused, drops everything, and does it again. With one, it makes garbage and keeps LIVE_MIB. */

#include <gc.h>
#include <limits.h>
#include <oslimits.h>
#include <stdio.h>
#include <stdlib.h>

/* These lines, and the call in main that starts the guard, are all that a VM needs. */

static void collect(void *vm) {
  (void)vm;
  /* A block is unmapped only by the second collection after the one that freed it. */
  for (int round = 0; round < 3; round++) GC_gcollect_and_unmap();
}

static oslimits_heap_guard guard = {
    .size = sizeof guard, .mode = OSLIMITS_HEAP_GUARD_CONTAINER, .collect = collect};

static void *allocate(size_t bytes) {
  return oslimits_heap_guard_charge(&guard, bytes) ? GC_MALLOC(bytes) : NULL;
}

/* The rest stands in for the VM's programs. */

typedef struct cell {
  struct cell *next;
  char data[1000];
} cell;

static cell *volatile kept;

/* Tries to keep `mebibytes`, and returns how many it got. It drops `garbage` cells for each that it keeps. */
static long keep(long mebibytes, int garbage) {
  long cells = 0;
  for (; cells / 1024 < mebibytes; cells++) {
    cell *fresh = NULL;
    for (int count = 0; count <= garbage; count++) {
      if ((fresh = allocate(sizeof *fresh)) == NULL) return cells / 1024;
    }
    fresh->next = kept;
    kept = fresh;
  }
  return mebibytes;
}

/* Clears every link. Otherwise one stale pointer on the stack would keep the whole list alive. */
static void drop(void) {
  while (kept != NULL) {
    cell *first = kept;
    kept = first->next;
    first->next = NULL;
  }
}

int main(int argc, char **argv) {
  char *end = "";
  long live = argc > 1 ? strtol(argv[1], &end, 10) : 1;
  if (argc > 2 || *end != '\0' || live < 1) {
    fputs("usage: boehm-vm [LIVE_MIB]\n", stderr);
    return 2;
  }
  GC_INIT();
  if (oslimits_heap_guard_start(&guard) != OSLIMITS_OK) return 1;

  if (argc > 1) {
    bool fits = keep(live, 3) == live;
    puts(fits ? "finished" : "out of memory");
    return !fits;
  }
  for (int round = 0; round < 2; round++) {
    printf("out of memory after %ld MiB\n", keep(LONG_MAX, 0));
    drop();
  }
  return 0;
}
