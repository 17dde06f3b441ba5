/* Carries out one order from each line of standard input, then prints the three answers.
 *
 *   query | refresh | reset | apply OPTIONS | limit BYTES | root [DIRECTORY]
 *   chdir DIRECTORY | chroot DIRECTORY | exit-main | bind NODE
 *   fork [ANYTHING]   the child goes on, with an argument in a new pid namespace; the parent waits
 *   plan OPTIONS | log LEVEL | ignore-variables | no-descriptors
 *   headroom | room   prints that first
 *   upon N COMMAND    runs the command at the Nth line of the next queries' trace
 *
 * With KEEP_DESCRIPTORS in the environment it keeps descriptors.
 */

#define _GNU_SOURCE
#include <errno.h>
#include <inttypes.h>
#include <linux/mempolicy.h>
#include <oslimits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *answer_and_serve(void *unused);

static char pending_command[8192];
static int lines_to_wait;

static void run_when_due(void *context, int level, const char *message) {
  (void)context, (void)level, (void)message;
  if (lines_to_wait-- == 0 && system(pending_command) != 0) exit(1);
}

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
  } else if (strcmp(verb, "chroot") == 0) {
    return chroot(argument);
  } else if (strcmp(verb, "bind") == 0) {
    return syscall(SYS_set_mempolicy, MPOL_BIND, &(unsigned long){1ul << atoi(argument)}, 32);
  } else if (strcmp(verb, "exit-main") == 0) {
    pthread_t successor;
    if (pthread_create(&successor, NULL, answer_and_serve, NULL)) return 1;
    pthread_exit(NULL);
  } else if (strcmp(verb, "fork") == 0) {
    if (argument != NULL && unshare(CLONE_NEWPID) != 0) return 1;
    if (fork() != 0) exit(wait(NULL) < 0);
  } else if (strcmp(verb, "plan") == 0) {
    oslimits_plan_request request = {.size = sizeof request, .options = argument};
    return oslimits_plan_make(&(oslimits_plan){.size = sizeof(oslimits_plan)}, &request, NULL, 0);
  } else if (strcmp(verb, "log") == 0) {
    oslimits_refresh();
    return oslimits_log_level_set(atoi(argument));
  } else if (strcmp(verb, "ignore-variables") == 0) {
    oslimits_variables_ignore();
  } else if (strcmp(verb, "no-descriptors") == 0) {
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){128, 128}) != 0) return 1;
    while (dup(STDIN_FILENO) >= 0) continue;
  } else if (strcmp(verb, "upon") == 0) {
    oslimits_log_callback_set(run_when_due, NULL);
    return sscanf(argument, "%d %8191[^\n]", &lines_to_wait, pending_command) != 2 ||
           oslimits_log_level_set(OSLIMITS_LOG_TRACE);
  } else if (strcmp(verb, "refresh") == 0) {
    oslimits_refresh();
  } else if (strcmp(verb, "headroom") == 0) {
    oslimits_refresh();
    printf("%" PRIu64 " beside ", oslimits_memory_headroom());
  } else if (strcmp(verb, "room") == 0) {
    printf("%" PRId64 " beside ", oslimits_heap_guard_room());
  } else if (strcmp(verb, "reset") == 0) {
    oslimits_options_reset();
  } else {
    return strcmp(verb, "query");
  }
  return 0;
}

static void answer(void) {
  errno = EDOM;
  uint64_t physical = os_physical_memory(), available = os_available_memory();
  int count = os_active_processor_count();
  if (errno != EDOM) printf("errno changed ");
  printf("%" PRIu64 " %" PRIu64 " %d\n", physical, available, count);
  fflush(stdout);
}

static void serve(void) {
  char line[8192];
  while (fgets(line, sizeof line, stdin) != NULL) {
    const char *verb = strtok(line, " \n");
    if (carry_out(verb, strtok(NULL, "\n")) != 0) printf("refused ");
    answer();
  }
}

static void *answer_and_serve(void *unused) {
  answer();
  serve();
  return unused;
}

int main(void) {
  if (getenv("KEEP_DESCRIPTORS") != NULL && oslimits_descriptors_keep() != OSLIMITS_OK) return 1;
  serve();
  return 0;
}
