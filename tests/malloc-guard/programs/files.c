// files: has the guard read again and again, in each state of the process. A call of access() marks the
// start and the end of each stretch in which the guard must open nothing. Run it under a limit of 64 MiB.

#include "../../support/programs/scenarios.h"

#include <pthread.h>
#include <sys/wait.h>

static void be_refused(void) {
  void *volatile first = calloc(40, MIB(1)), *volatile second = malloc(MIB(40));
  CHECK(first && !second);
  free(first);
}

static void *settle_and_go_on(void *unused) {
  be_refused();
  CHECK(access("/start", F_OK) != 0);
  // Some things are looked at once a second.
  for (int i = 0; i < 12; i++) be_refused(), usleep(i % 4 ? 25000 : 350000);
  CHECK(access("/end", F_OK) != 0);
  return unused;
}

static void *outlive_the_main_thread(void *main_thread) {
  pthread_join((pthread_t)main_thread, NULL), usleep(100000);
  settle_and_go_on(NULL);
  exit(any_check_failed);
}

int main(void) {
  pthread_t thread;
  int status;
  settle_and_go_on(NULL);
  for (int number = 3; number < 2048; number++) close(number);
  usleep(25000), be_refused(), settle_and_go_on(NULL);
  if (fork() == 0) settle_and_go_on(NULL), _exit(any_check_failed);
  CHECK(wait(&status) > 0 && status == 0);
  CHECK(pthread_create(&thread, NULL, outlive_the_main_thread, (void *)pthread_self()) == 0);
  pthread_exit(NULL);
}
