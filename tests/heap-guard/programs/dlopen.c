/* Guards a leak with the library that its argument names, which it does not link.
 * Run it under OSLIMITS_MEMORY_LIMIT=256m. */

#include "../../support/programs/scenarios.h"

#include <dlfcn.h>
#include <oslimits.h>

#define LOAD(name) ((__typeof__(name) *)dlsym(library, #name))

int main(int argc, char **argv) {
  void *library = dlopen(argv[argc - 1], RTLD_NOW);
  oslimits_heap_guard guard = {.size = sizeof guard, .mode = OSLIMITS_HEAP_GUARD_CONTAINER};
  CHECK_OK(LOAD(oslimits_heap_guard_start)(&guard));

  /* The exported functions and the inline one spend the same budget. */
  CHECK(!LOAD(oslimits_heap_guard_try_charge)(&guard, 1));
  CHECK(LOAD(oslimits_heap_guard_charge)(&guard, 1000));
  size_t budget = guard.budget;
  CHECK(LOAD(oslimits_heap_guard_charge)(&guard, 1));
  CHECK(LOAD(oslimits_heap_guard_try_charge)(&guard, 10));
  CHECK(oslimits_heap_guard_try_charge(&guard, 100));
  CHECK_EQUAL(budget - guard.budget, 111);

  size_t leaked = 0;
  for (; leaked < MIB(300) && LOAD(oslimits_heap_guard_charge)(&guard, 10000); leaked += 10000) {
    char *volatile block = malloc(10000);
    memset(block, 1, 10000);
  }
  CHECK(leaked > MIB(230) && leaked < MIB(256 - 8));
  return any_check_failed;
}
