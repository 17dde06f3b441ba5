// libuv [STEP...]: takes each step, asks libuv after each, and prints the last answers, with memory in MiB.
//   as=MIB, data=MIB   sets that rlimit
//   cpus=N             confines the calling thread to the first N CPUs
//   thread             takes the remaining steps in a new thread

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <uv.h>

static char answers[200];

static void ask(void) {
  char constrained[24] = "none";
  uint64_t bytes = uv_get_constrained_memory();
  if (bytes != UINT64_MAX) sprintf(constrained, "%lu", bytes >> 20);
  sprintf(answers, "constrained=%s available=%lu parallelism=%u total=%lu free=%lu", constrained,
          uv_get_available_memory() >> 20, uv_available_parallelism(), uv_get_total_memory() >> 20,
          uv_get_free_memory() >> 20);
}

static int set_limit(int resource, rlim_t mib) { return setrlimit(resource, &(struct rlimit){mib << 20, RLIM_INFINITY}); }

static int confine(unsigned cpus) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  while (cpus-- > 0) CPU_SET(cpus, &mask);
  return sched_setaffinity(0, sizeof mask, &mask);
}

static void* take(void* steps) {
  for (char** step = steps; ask(), *step; step++) {
    unsigned number;
    int failed = 1;
    pthread_t thread;
    if (sscanf(*step, "as=%u", &number)) failed = set_limit(RLIMIT_AS, number);
    if (sscanf(*step, "data=%u", &number)) failed = set_limit(RLIMIT_DATA, number);
    if (sscanf(*step, "cpus=%u", &number)) failed = confine(number);
    if (!strcmp(*step, "thread") && !pthread_create(&thread, NULL, take, step + 1) && !pthread_join(thread, NULL)) break;
    if (failed) {
      fprintf(stderr, "cannot take the step %s\n", *step);
      exit(1);
    }
  }
  return NULL;
}

int main(int argc, char** argv) {
  take(argv + 1);
  puts(answers);
}
