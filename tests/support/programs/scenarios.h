/* For probes that check themselves in one of several named scenarios. Include it first. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "../../../c-tests/check.h"

#define CHECK(condition) CHECK_EQUAL((condition) != 0, 1)

/* All that the process has read so far: a measure of work that does not depend on the machine. */
static inline long bytes_read(void) {
  long bytes = -1;
  FILE *counts = fopen("/proc/self/io", "r");
  CHECK(counts && fscanf(counts, "rchar: %ld", &bytes) == 1 && fclose(counts) == 0);
  return bytes;
}

struct scenario {
  const char *name;
  void (*run)(void);
};

#define SCENARIO(function) {#function, function}

/* Defines main(), which runs the scenario that its argument names. A hang ends in SIGALRM. */
#define RUN_ONE_OF(...)                                                     \
  int main(int argc, char **argv) {                                         \
    const struct scenario all[] = {__VA_ARGS__};                            \
    alarm(300);                                                             \
    for (size_t index = 0; index < sizeof all / sizeof *all; index++) {     \
      if (argc == 2 && strcmp(argv[1], all[index].name) == 0) {             \
        all[index].run();                                                   \
        return any_check_failed;                                            \
      }                                                                     \
    }                                                                       \
    fputs("no such scenario\n", stderr);                                    \
    return 2;                                                               \
  }
