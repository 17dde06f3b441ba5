/* safety_faults first|later once|onwards ERRNO
 *
 * Makes each system call of the first queries, or of later ones, fail in turn: alone, or with all
 * that follow it. ERRNO 0 makes reads short instead. Prints a line for each, with the three answers
 * under the fault and then the three after it. */

#include "../../support/programs/scenarios.h"

#include <fcntl.h>
#include <inttypes.h>
#include <oslimits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "../../support/programs/confine.h"

enum { PAST_THE_LAST_CALL = 3 };

static int fault, first_faulty, last_faulty;
static atomic_int listener = -1, is_armed, calls;

/* This thread has no filter, and shares the memory and descriptors of the one that has. */
static void *supervise(void *unused) {
  while (listener < 0) sched_yield();
  for (;;) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) abort();
    struct seccomp_notif_resp reply = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    int number = is_armed ? calls++ : -1;
    if (number >= first_faulty && number <= last_faulty && (fault != 0 || call.data.nr == SYS_read)) {
      /* Linux closes the descriptor whatever it reports. */
      if (call.data.nr == SYS_close) close(call.data.args[0]);
      if (fault == 0) reply.val = read(call.data.args[0], (void *)(uintptr_t)call.data.args[1], 1);
      reply.flags = 0, reply.error = -fault;
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
  }
  return unused;
}

/* A clock that stands still, so that every trial makes the same calls. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
  (void)clock, *time = (struct timespec){1, 0};
  return 0;
}

static void ask(uint64_t answers[3]) {
  oslimits_refresh();
  errno = EDOM;
  answers[0] = os_physical_memory();
  answers[1] = os_available_memory();
  answers[2] = os_active_processor_count();
  CHECK_EQUAL(errno, EDOM);
}

static int run_trial(bool is_first) {
  uint64_t answers[6];
  pthread_t thread;
  alarm(60);
  for (int file = 3; file < 64; file++) close(file);
  if (!is_first) ask(answers);
  pthread_create(&thread, NULL, supervise, NULL);
  listener = filter_calls(SYS_write, SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_USER_NOTIF,
                          SECCOMP_FILTER_FLAG_NEW_LISTENER);
  is_armed = true;
  ask(answers);
  is_armed = false;
  ask(answers + 3);
  for (int file = listener + 1; file < listener + 8; file++) CHECK_EQUAL(fcntl(file, F_GETFD), -1);
  for (int index = 0; index < 6; index++) printf("%" PRIu64 "%c", answers[index], index < 5 ? ' ' : '\n');
  return any_check_failed ? 1 : calls <= first_faulty ? PAST_THE_LAST_CALL : 0;
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  fault = atoi(argv[3]);
  for (int status = 0;; first_faulty++) {
    last_faulty = strcmp(argv[2], "once") == 0 ? first_faulty : INT32_MAX;
    if (fork() == 0) exit(run_trial(strcmp(argv[1], "first") == 0));
    wait(&status);
    if (status != 0) return !WIFEXITED(status) || WEXITSTATUS(status) != PAST_THE_LAST_CALL;
  }
}
