/* watcher INTERVAL: a VM's poll loop. For each number on standard input it waits for a change, giving
 * up after that many milliseconds of quiet or 50 wake-ups. Then it prints the physical memory, the
 * processor count and what changed, or else "nothing" or "restless". */

#include <inttypes.h>
#include <oslimits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
  oslimits_change bit;
  const char *name;
} NAMES[] = {{OSLIMITS_CHANGE_LIMITS, "limits"},
             {OSLIMITS_CHANGE_PROCESSOR_COUNT, "count"},
             {OSLIMITS_CHANGE_CGROUP, "cgroup"},
             {OSLIMITS_CHANGE_MEMORY_PRESSURE, "pressure"},
             {OSLIMITS_CHANGE_MEMORY_THROTTLED, "throttled"},
             {OSLIMITS_CHANGE_OOM_KILL, "kill"}};

int main(int argc, char **argv) {
  oslimits_events events = {.size = sizeof events};
  if (argc != 2 || oslimits_events_open(&events, strtoul(argv[1], NULL, 10))) return 1;
  for (int patience; scanf("%d", &patience) == 1; fflush(stdout)) {
    struct pollfd source = {.fd = events.descriptor, .events = POLLIN};
    uint32_t changes = 0;
    int wakeups = 0;
    for (; !changes && wakeups < 50 && poll(&source, 1, patience) == 1; wakeups++) {
      if (oslimits_events_read(&events, &changes)) return 1;
    }
    printf("%" PRIu64 " %d", os_physical_memory(), os_active_processor_count());
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
      if (changes & NAMES[i].bit) printf(" %s", NAMES[i].name);
    }
    puts(changes ? "" : wakeups < 50 ? " nothing" : " restless");
  }
  return oslimits_events_close(&events);
}
