/* Loads and unloads the library that its argument names, and expects 8 GiB each time. */

#include "../../support/programs/scenarios.h"

#include <dlfcn.h>

static int mappings(void) {
  int count = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  for (int byte; (byte = getc(maps)) != EOF;) count += byte == '\n';
  fclose(maps);
  return count;
}

int main(int argc, char **argv) {
  int after_first = 0;
  for (int round = 0; round < 2000 && !any_check_failed; round++) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    uint64_t (*physical_memory)(void) = (uint64_t(*)(void))dlsym(library, "os_physical_memory");
    CHECK_EQUAL(physical_memory(), MIB(8192));
    CHECK_EQUAL(dlclose(library), 0);
    CHECK(dlopen(argv[argc - 1], RTLD_NOW | RTLD_NOLOAD) == NULL);
    if (round == 0) after_first = mappings();
  }
  CHECK_EQUAL(mappings(), after_first);
  return any_check_failed;
}
