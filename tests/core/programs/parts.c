/* Each line of standard input names parts of an answer, or "refresh". Prints a line with their values. */

#include <inttypes.h>
#include <oslimits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE(part) \
  if (strcmp(name, #part) == 0) return oslimits_##part() == UINT64_MAX ? printf("none ") : printf("%" PRIu64 " ", oslimits_##part())
#define NUMBER(part) \
  if (strcmp(name, #part) == 0) return printf("%.7g ", (double)oslimits_##part())

static int print(const char *name) {
  NUMBER(cpu_quota);
  NUMBER(processor_count_override);
  NUMBER(host_processor_count);
  SIZE(memory_throttle_limit);
  SIZE(memory_throttle_left);
  SIZE(address_space_limit);
  SIZE(data_limit);
  SIZE(swap_left);
  SIZE(host_memory);
  SIZE(host_available_memory);
  if (strcmp(name, "refresh") != 0) exit(2);
  oslimits_refresh();
  return 0;
}

int main(void) {
  char line[1024];
  if (getenv("KEEP_DESCRIPTORS") != NULL && oslimits_descriptors_keep() != OSLIMITS_OK) return 1;
  while (fgets(line, sizeof line, stdin) != NULL) {
    for (const char *name = strtok(line, " \n"); name != NULL; name = strtok(NULL, " \n")) print(name);
    puts("");
    fflush(stdout);
  }
  return 0;
}
