/* Kept descriptors, in a program that does what it likes with its own. It expects a tree with the
 * process in cg/app, a limit of 512 MiB with 100 used, and 2 CPUs. */

#include "../../support/programs/scenarios.h"

#include <fcntl.h>
#include <oslimits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { FIRST = 3, END = 512 };

static void check_limit(uint64_t mebibytes) {
  oslimits_refresh();
  errno = EDOM;
  CHECK_EQUAL(os_physical_memory(), MIB(mebibytes));
  CHECK_EQUAL(os_available_memory(), MIB(mebibytes - 100));
  CHECK_EQUAL(os_active_processor_count(), 2);
  CHECK_EQUAL(errno, EDOM);
}

static int count_open(void) {
  int count = 0;
  for (int file = FIRST; file < END; file++) count += fcntl(file, F_GETFD) >= 0;
  return count;
}

static void close_all(void) {
  for (int file = FIRST; file < END; file++) close(file);
}

static void start(void) {
  close_all();
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  CHECK_OK(oslimits_descriptors_keep());
  check_limit(512);
}

static void put(int file, uint64_t mebibytes) {
  char text[32];
  int length = snprintf(text, sizeof text, "%llu\n", (unsigned long long)MIB(mebibytes));
  CHECK(ftruncate(file, 0) == 0 && pwrite(file, text, length, 0) == length);
}

static void set(const char *path, uint64_t mebibytes) {
  int file = open(path, O_WRONLY | O_CREAT, 0644);
  put(file, mebibytes);
  close(file);
}

static void they_close_on_exec_and_on_release(void) {
  start();
  CHECK(count_open() >= 5);
  for (int file = FIRST; file < END; file++) CHECK(fcntl(file, F_GETFD) != 0);
  oslimits_descriptors_release();
  check_limit(512);
  CHECK_EQUAL(count_open(), 0);
}

static void answers_stay_live_with_no_descriptor_left(void) {
  start();
  int limit = open("cg/app/memory.max", O_WRONLY);
  CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FIRST, FIRST}), 0);
  put(limit, 300);
  check_limit(300);
}

static void keeping_fails_cleanly_with_no_descriptor_left(void) {
  struct rlimit limit;
  close_all();
  check_limit(512);
  getrlimit(RLIMIT_NOFILE, &limit);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){FIRST + 3, limit.rlim_max});
  CHECK_EQUAL(oslimits_descriptors_keep(), OSLIMITS_ERROR_SYSTEM);
  setrlimit(RLIMIT_NOFILE, &limit);
  check_limit(512);
  CHECK_EQUAL(count_open(), 0);
}

static void a_file_that_appears_or_is_replaced_is_read(void) {
  start();
  set("cg/memory.current", 100);
  set("cg/memory.max", 400);
  check_limit(400);
  set("new", 350);
  CHECK_EQUAL(rename("new", "cg/memory.max"), 0);
  check_limit(350);
  CHECK_EQUAL(unlink("cg/memory.max"), 0);
  check_limit(512);
}

static void numbers_that_the_program_reuses_stay_its_own(void) {
  start();
  set("decoy", 1);
  /* First a file that would parse as a limit, and then the very files that we had there. */
  for (int is_same = 0; is_same < 2; is_same++) {
    bool was_ours[END] = {0};
    for (int file = FIRST; file < END; file++) {
      char link[32];
      snprintf(link, sizeof link, "/proc/self/fd/%d", file);
      int other = fcntl(file, F_GETFD) < 0 ? -1 : open(is_same ? link : "decoy", O_RDONLY);
      if (other < 0) continue;
      was_ours[file] = dup2(other, file) == file;
      close(other);
    }
    check_limit(512);
    oslimits_descriptors_release();
    for (int file = FIRST; file < END; file++) CHECK_EQUAL(lseek(file, 0, SEEK_CUR), was_ours[file] ? 0 : -1);
    CHECK(count_open() >= 5);
    start();
  }
  close_all();
  check_limit(512);
}

static void the_standard_streams_numbers_are_left_free(void) {
  close(STDIN_FILENO), close(STDOUT_FILENO);
  start();
  CHECK(fcntl(STDIN_FILENO, F_GETFD) < 0 && fcntl(STDOUT_FILENO, F_GETFD) < 0);
}

static void no_more_than_64_are_kept(void) {
  char path[512] = "cg/app";
  start();
  for (int depth = 0; depth < 40; depth++) {
    char file[600];
    CHECK_EQUAL(mkdir(strcat(path, "/a"), 0755), 0);
    snprintf(file, sizeof file, "%s/memory.max", path), set(file, 900 - depth);
    snprintf(file, sizeof file, "%s/memory.current", path), set(file, 100);
  }
  FILE *membership = fopen("proc/self/cgroup", "w");
  fprintf(membership, "0::%s\n", path + strlen("cg")), fclose(membership);
  check_limit(512);
  CHECK_EQUAL(count_open(), 64);
}

static atomic_bool is_over;

static void *keep_asking(void *unused) {
  while (!is_over) check_limit(512);
  return unused;
}

/* Were one of ours closed twice, the program's own descriptor would be lost sooner or later. */
static void threads_ask_while_one_releases_and_forks(void) {
  pthread_t threads[4];
  start();
  for (int index = 0; index < 4; index++) pthread_create(&threads[index], NULL, keep_asking, NULL);
  for (int round = 0, status; round < 300 && !any_check_failed; round++) {
    oslimits_descriptors_release();
    int own = open("/dev/null", O_RDONLY);
    CHECK_OK(oslimits_descriptors_keep());
    if (round % 10 == 0 && fork() == 0) check_limit(512), _exit(any_check_failed);
    if (round % 10 == 0) CHECK(wait(&status) > 0 && status == 0);
    CHECK_EQUAL(close(own), 0);
  }
  is_over = true;
  for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
  oslimits_descriptors_release();
  CHECK_EQUAL(count_open(), 0);
}

/* The scenarios below read this machine's own files, as only the kernel's are trusted unverified. */
static uint64_t physical_memory;
static int processor_count;

static void start_on_this_machine(void) {
  close_all();
  unsetenv("OSLIMITS_ROOT");
  CHECK_OK(oslimits_descriptors_keep());
  physical_memory = os_physical_memory(), processor_count = os_active_processor_count();
}

static void check_this_machine(void) {
  oslimits_refresh();
  CHECK_EQUAL(os_physical_memory(), physical_memory);
  CHECK_EQUAL(os_active_processor_count(), processor_count);
}

static void *keep_asking_this_machine(void *unused) {
  while (!is_over && !any_check_failed) check_this_machine();
  return unused;
}

/* A file that would parse as a limit, numbered out of the way. */
static int make_decoy(void) {
  int first = memfd_create("decoy", 0), file = fcntl(first, F_DUPFD, END);
  close(first);
  put(file, 1);
  return file;
}

static bool is_kept(int file) { return fcntl(file, F_GETSIG) > 0; }

static void a_number_that_is_reused_in_the_middle_of_a_read_gives_no_wrong_answer(void) {
  pthread_t threads[2];
  int reuses = 0;
  start_on_this_machine();
  int decoy = make_decoy();
  alarm(300);
  for (int index = 0; index < 2; index++) pthread_create(&threads[index], NULL, keep_asking_this_machine, NULL);
  for (int round = 0; reuses < 2000 && !any_check_failed; round++) {
    int file = FIRST + round % 16;
    if (is_kept(file)) reuses++, dup2(decoy, file), usleep(100), close(file), usleep(200);
    else usleep(10);
  }
  is_over = true;
  for (int index = 0; index < 2; index++) pthread_join(threads[index], NULL);
}

/* The same with no race to win: the program's file bears the very mark that ours had. */
static void a_file_that_passes_for_ours_is_found_out_by_its_reading(void) {
  start_on_this_machine();
  int reuses = 0;
  for (int file = FIRST; file < 32; file++) {
    if (!is_kept(file)) continue;
    int decoy = make_decoy();
    CHECK_EQUAL(fcntl(decoy, F_SETSIG, fcntl(file, F_GETSIG)), 0);
    dup2(decoy, file), close(decoy), reuses++;
    check_this_machine();
    CHECK_EQUAL(fcntl(file, F_GETFD), 0);
  }
  CHECK(reuses >= 3);
}

static void nothing_is_taken_from_a_pipe_or_a_socket_in_our_place(void) {
  for (int is_socket = 0; is_socket < 2; is_socket++) {
    int ends[2], reuses = 0;
    char text[16];
    start_on_this_machine();
    CHECK_EQUAL(is_socket ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) : pipe2(ends, O_NONBLOCK), 0);
    CHECK_EQUAL(write(ends[1], "1048576\n", 8), 8);
    for (int file = FIRST; file < END; file++) reuses += is_kept(file) && dup2(ends[0], file) == file;
    check_this_machine();
    CHECK(reuses >= 3);
    CHECK_EQUAL(read(ends[0], text, sizeof text), 8);
    oslimits_descriptors_release();
  }
}

RUN_ONE_OF(SCENARIO(they_close_on_exec_and_on_release), SCENARIO(answers_stay_live_with_no_descriptor_left),
           SCENARIO(keeping_fails_cleanly_with_no_descriptor_left),
           SCENARIO(a_file_that_appears_or_is_replaced_is_read),
           SCENARIO(numbers_that_the_program_reuses_stay_its_own),
           SCENARIO(the_standard_streams_numbers_are_left_free), SCENARIO(no_more_than_64_are_kept),
           SCENARIO(threads_ask_while_one_releases_and_forks),
           SCENARIO(a_number_that_is_reused_in_the_middle_of_a_read_gives_no_wrong_answer),
           SCENARIO(a_file_that_passes_for_ours_is_found_out_by_its_reading),
           SCENARIO(nothing_is_taken_from_a_pipe_or_a_socket_in_our_place))
