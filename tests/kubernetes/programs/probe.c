/* The one program of the test's images. It prints its CPUs, its MiB of memory, the libraries that
 * were preloaded into it and any pool that is chosen for Arrow. An argument chooses something else:
 *   pause        does nothing, as a pod's sandbox
 *   later FILE   prints that, and once FILE exists starts a program that prints it again
 *   fill         allocates until that fails, and prints how many MiB it got */

#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static int has_loaded(const char *name) {
  char line[4096];
  int found = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) found |= strstr(line, name) != NULL;
  fclose(maps);
  return found;
}

static void print_sizes(void) {
  struct sysinfo memory;
  cpu_set_t cpus;
  if (sysinfo(&memory) || sched_getaffinity(0, sizeof cpus, &cpus)) exit(1);
  printf("%d %llu%s%s%s", CPU_COUNT(&cpus), (unsigned long long)memory.totalram * memory.mem_unit >> 20,
         has_loaded("libown.so") ? " own" : "", has_loaded("liboslimits_guard.so") ? " guard" : "",
         has_loaded("liboslimits_preload.so") ? " preload" : "");
  const char *pool = getenv("ARROW_DEFAULT_MEMORY_POOL");
  printf("%s%s\n", pool ? " pool=" : "", pool ? pool : "");
  fflush(stdout);
}

static int fill(void) {
  enum { MIB = 1 << 20 };
  int count = 0;
  /* The runtime must be watching the cgroup before the kill, to tell what it was. */
  sleep(5);
  for (char *volatile block; (block = malloc(MIB)); count++) memset(block, 1, MIB);
  return printf("%d\n", count) < 0;
}

int main(int argc, char **argv) {
  const char *order = argc > 1 ? argv[1] : "";
  signal(SIGTERM, _exit);
  if (!strcmp(order, "pause")) return pause();
  if (!strcmp(order, "fill")) return fill();
  print_sizes();
  if (strcmp(order, "later")) return 0;
  while (access(argv[2], F_OK)) sleep(1);
  return execl(argv[0], argv[0], (char *)NULL);
}
