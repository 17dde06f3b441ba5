/* Carries out one order from each line of standard input, then prints the three answers.
 *
 *   query | refresh | reset | apply OPTIONS | limit BYTES | root [DIRECTORY] | chdir DIRECTORY
 */

#include <errno.h>
#include <inttypes.h>
#include <oslimits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int carry_out(const char *verb, const char *argument) {
  oslimits_options options = {.size = sizeof options};
  if (strcmp(verb, "apply") == 0) {
    return oslimits_options_parse(&options, argument, NULL, 0) || oslimits_options_apply(&options);
  } else if (strcmp(verb, "limit") == 0) {
    options.memory_limit = strtoull(argument, NULL, 10);
    return oslimits_options_apply(&options);
  } else if (strcmp(verb, "root") == 0) {
    return oslimits_root_set(argument);
  } else if (strcmp(verb, "chdir") == 0) {
    return chdir(argument);
  } else if (strcmp(verb, "refresh") == 0) {
    oslimits_refresh();
  } else if (strcmp(verb, "reset") == 0) {
    oslimits_options_reset();
  } else {
    return strcmp(verb, "query");
  }
  return 0;
}

int main(void) {
  char line[8192];
  while (fgets(line, sizeof line, stdin) != NULL) {
    const char *verb = strtok(line, " \n");
    if (carry_out(verb, strtok(NULL, "\n")) != 0) printf("refused ");
    errno = EDOM;
    uint64_t physical = os_physical_memory(), available = os_available_memory();
    int count = os_active_processor_count();
    if (errno != EDOM) printf("errno changed ");
    printf("%" PRIu64 " %" PRIu64 " %d\n", physical, available, count);
    fflush(stdout);
  }
  return 0;
}
