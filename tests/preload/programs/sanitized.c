/* Asks the system on two threads, for longer than answers are cached. Prints the memory in MiB. */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static void *ask(void *unused) {
  for (int round = 0; round < 5; round++) {
    char line[128];
    struct sysinfo info;
    FILE *file = fopen("/proc/meminfo", "r");
    if (fgets(line, sizeof line, file) == NULL || line[0] != 'M' || fclose(file) != 0) exit(1);
    if (sysinfo(&info) != 0 || info.totalram == 0 || sysconf(_SC_NPROCESSORS_ONLN) < 1) exit(1);
    usleep(25000);
  }
  return unused;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, ask, NULL);
  ask(NULL);
  pthread_join(other, NULL);
  printf("%ld\n", sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20);
}
