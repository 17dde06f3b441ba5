/* Opening, rewinding and describing views. */

#include "probe.h"

#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/wait.h>

/* What fortified programs call, and those that were built before glibc 2.33. */
int __open_2(const char *, int), __open64_2(const char *, int);
int __openat_2(int, const char *, int), __openat64_2(int, const char *, int);
ssize_t __pread_chk(int, void *, size_t, long, size_t);
ssize_t __pread64_chk(int, void *, size_t, off64_t, size_t);
int __fxstat(int, int, struct stat *), __fxstat64(int, int, struct stat64 *);

#ifdef __x86_64__
#define STAT_ABI 1
#elif defined __i386__
#define STAT_ABI 3
#else
#define STAT_ABI 0
#endif

static const char MEMINFO[] = "/proc/meminfo";

static uint64_t stream_total(FILE *stream) {
  char text[64];
  return fgets(text, sizeof text, stream) != NULL ? total_in(text) : 0;
}

static void every_way_of_opening_gives_the_view(void) {
  CHECK_EQUAL(read_total(open(MEMINFO, O_RDONLY)), LIMIT);
  CHECK_EQUAL(read_total(open64(MEMINFO, O_RDONLY)), LIMIT);
  CHECK_EQUAL(read_total(openat(AT_FDCWD, MEMINFO, O_RDONLY)), LIMIT);
  CHECK_EQUAL(read_total(openat64(AT_FDCWD, MEMINFO, O_RDONLY)), LIMIT);
  CHECK_EQUAL(read_total(__open_2(MEMINFO, O_RDONLY)), LIMIT);
  CHECK_EQUAL(read_total(__open64_2(MEMINFO, O_RDONLY)), LIMIT);
  CHECK_EQUAL(read_total(__openat_2(AT_FDCWD, MEMINFO, O_RDONLY)), LIMIT);
  CHECK_EQUAL(read_total(__openat64_2(AT_FDCWD, MEMINFO, O_RDONLY)), LIMIT);
  CHECK_EQUAL(stream_total(fopen(MEMINFO, "r")), LIMIT);
  CHECK_EQUAL(stream_total(fopen64(MEMINFO, "rbe")), LIMIT);
  CHECK_EQUAL(stream_total(freopen(MEMINFO, "r", stdin)), LIMIT);
  CHECK_EQUAL(stream_total(freopen64(MEMINFO, "r", stdin)), LIMIT);
}

static void every_spelling_of_the_path_gives_the_view(void) {
  CHECK_EQUAL(read_total(open("//proc/./meminfo", O_RDONLY | O_NOFOLLOW)), LIMIT);
  CHECK_EQUAL(read_total(open("/proc/sys/../meminfo", O_RDONLY)), LIMIT);
  CHECK_EQUAL(read_total(openat(open("/proc", O_PATH), "meminfo", O_RDONLY)), LIMIT);
  CHECK_EQUAL(read_total(open("/proc/self/root/proc/meminfo", O_RDONLY)), LIMIT);
  CHECK_EQUAL(chdir("/"), 0);
  CHECK_EQUAL(read_total(open("proc/meminfo", O_RDONLY)), LIMIT);
}

static void namesakes_are_left_alone(void) {
  CHECK_EQUAL(meminfo_total(), LIMIT);
  /* The tree's own file, which says 16 GiB. */
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  CHECK_EQUAL(read_total(open("proc/meminfo", O_RDONLY)), MIB(16384));
  int pid = 0;
  CHECK_EQUAL(chdir("/proc/self"), 0);
  CHECK_EQUAL(fscanf(fopen("stat", "r"), "%d", &pid), 1);
  CHECK_EQUAL(pid, getpid());
}

static void other_opens_keep_their_modes_and_errors(void) {
  struct stat status;
  umask(0);
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  CHECK_EQUAL(fstat(open("stat", O_CREAT | O_WRONLY, 0654), &status), 0);
  CHECK_EQUAL(status.st_mode, S_IFREG | 0654);
  CHECK_EQUAL(fstat(openat(AT_FDCWD, "online", O_CREAT | O_RDONLY, 0612), &status), 0);
  CHECK_EQUAL(status.st_mode, S_IFREG | 0612);

  const char *volatile unreadable = (const char *)1;
  CHECK(open(unreadable, O_RDONLY) == -1 && errno == EFAULT);
  CHECK(open(MEMINFO, O_RDONLY | O_DIRECTORY) == -1 && errno == ENOTDIR);
  CHECK(fopen("absent/meminfo", "r") == NULL && errno == ENOENT);
  CHECK(fstat(-1, &status) == -1 && errno == EBADF);
  CHECK(fcntl(open(MEMINFO, O_PATH), F_GETFL) & O_PATH);
}

static void a_view_is_like_the_real_descriptor(void) {
  int lowest = dup(0);
  close(lowest);
  int file = open(MEMINFO, O_RDONLY), other = open(MEMINFO, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  CHECK_EQUAL(file, lowest);
  CHECK_EQUAL(fcntl(file, F_GETFD), 0);
  CHECK_EQUAL(fcntl(other, F_GETFD), FD_CLOEXEC);
  CHECK_EQUAL(fcntl(other, F_GETFL) & (O_ACCMODE | O_NONBLOCK), O_RDONLY | O_NONBLOCK);
  CHECK(write(file, "x", 1) == -1 && errno == EBADF);

  struct stat real, status;
  struct stat64 status64;
  CHECK_EQUAL(stat(MEMINFO, &real), 0);
  CHECK(fstat(file, &status) == 0 && status.st_ino == real.st_ino);
  CHECK(fstat64(file, &status64) == 0 && status64.st_ino == real.st_ino);
#if _TIME_BITS != 64
  CHECK(__fxstat(STAT_ABI, file, &status) == 0 && status.st_dev == real.st_dev);
  CHECK(__fxstat64(STAT_ABI, file, &status64) == 0 && status64.st_dev == real.st_dev);
#endif
  CHECK(fstatat(file, "", &status, AT_EMPTY_PATH) == 0 && status.st_ino == real.st_ino);
  CHECK(fstatat64(file, "", &status64, AT_EMPTY_PATH) == 0 && status64.st_ino == real.st_ino);
#ifdef STATX_INO
  struct statx extended;
  CHECK(statx(file, "", AT_EMPTY_PATH, STATX_INO, &extended) == 0 && extended.stx_ino == real.st_ino);
#endif
  struct statfs proc, system;
  CHECK(statfs(MEMINFO, &proc) == 0 && fstatfs(file, &system) == 0 && system.f_type == proc.f_type);
  CHECK_EQUAL(read_total(file), LIMIT);
}

#define CHECK_FRESH(rewind_and_read)          \
  do {                                        \
    uint64_t limit = resize();                \
    errno = EDOM;                             \
    CHECK_EQUAL((rewind_and_read), limit);    \
    CHECK_EQUAL(errno, EDOM);                 \
  } while (0)

static void a_rewind_gives_fresh_numbers(void) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  int file = dup(open(MEMINFO, O_RDONLY));
  char text[64] = "";
  CHECK_EQUAL(read_total(file), LIMIT);
  CHECK_FRESH(lseek(file, 0, SEEK_SET) + read_total(file));
  CHECK_FRESH(lseek64(file, 0, SEEK_SET) + read_total(file));
  off_t position = lseek(file, 0, SEEK_CUR);
  CHECK_FRESH(pread(file, text, 63, 0) > 0 ? total_in(text) : 0);
  CHECK_FRESH(pread64(file, text, 63, 0) > 0 ? total_in(text) : 0);
  CHECK_FRESH(__pread_chk(file, text, 63, 0, sizeof text) > 0 ? total_in(text) : 0);
  CHECK_FRESH(__pread64_chk(file, text, 63, 0, sizeof text) > 0 ? total_in(text) : 0);
  struct iovec part = {text, 63};
  CHECK_FRESH(preadv(file, &part, 1, 0) > 0 ? total_in(text) : 0);
  CHECK_FRESH(preadv64(file, &part, 1, 0) > 0 ? total_in(text) : 0);
#ifdef RWF_NOWAIT
  CHECK_FRESH(preadv2(file, &part, 1, 0, 0) > 0 ? total_in(text) : 0);
  CHECK_FRESH(preadv64v2(file, &part, 1, 0, 0) > 0 ? total_in(text) : 0);
#endif
  int ends[2];
  CHECK_EQUAL(pipe(ends), 0);
  CHECK_FRESH(sendfile(ends[1], file, &(off_t){0}, 63) > 0 ? read_total(ends[0]) : 0);
  CHECK_FRESH(splice(file, &(loff_t){0}, ends[1], NULL, 63, 0) > 0 ? read_total(ends[0]) : 0);
  CHECK(splice(file, (loff_t *)8, ends[1], NULL, 63, 0) == -1 && errno == EFAULT);
  CHECK_EQUAL(lseek(file, 0, SEEK_CUR), position);
  CHECK_FRESH(lseek(file, -position, SEEK_CUR) + read_total(file));
  snprintf(text, sizeof text, "/proc/self/fd/%d", file);
  CHECK_FRESH(read_total(open(text, O_RDONLY)));

  FILE *stream = fopen(MEMINFO, "r");
  fpos_t start;
  fpos64_t start64;
  CHECK(fgetpos(stream, &start) == 0 && fgetpos64(stream, &start64) == 0);
  CHECK(stream_total(stream) > LIMIT);
  CHECK_FRESH((rewind(stream), stream_total(stream)));
  CHECK_FRESH(fseek(stream, 0, SEEK_SET) + stream_total(stream));
  CHECK_FRESH(fseeko(stream, 0, SEEK_SET) + stream_total(stream));
  CHECK_FRESH(fseeko64(stream, 0, SEEK_SET) + stream_total(stream));
  CHECK_FRESH(fseek(stream, -ftell(stream), SEEK_CUR) + stream_total(stream));
  CHECK_FRESH(fsetpos(stream, &start) + stream_total(stream));
  CHECK_FRESH(fsetpos64(stream, &start64) + stream_total(stream));
  CHECK_FRESH(stream_total(freopen(NULL, "r", stream)));
  CHECK(fseek(stream, 3, SEEK_SET) == 0 && fgetc(stream) == 'T' && ftell(stream) == 4);
}

static uint64_t total_by_getline(FILE *stream) {
  char *line = NULL;
  return getline(&line, &(size_t){0}, stream) > 0 ? total_in(line) : 0;
}

static void the_first_read_gives_the_figures_of_now(void) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  int files[] = {open(MEMINFO, O_RDONLY), dup(open(MEMINFO, O_RDONLY)), dup2(open(MEMINFO, O_RDONLY), 0),
                 dup3(open(MEMINFO, O_RDONLY), 70, 0), fcntl(open(MEMINFO, O_RDONLY), F_DUPFD, 80)};
  FILE *streams[] = {fopen(MEMINFO, "r"), fopen(MEMINFO, "r"), fdopen(open(MEMINFO, O_RDONLY), "r")};
  for (int index = 0; index < 5; index++) CHECK_FRESH(read_total(files[index]));
  CHECK_FRESH(stream_total(streams[0]));
  CHECK_FRESH(total_by_getline(streams[1]));
  CHECK_FRESH(stream_total(streams[2]));

  lseek(files[0], 0, SEEK_SET), rewind(streams[0]);
  CHECK_FRESH(read_total(files[0]));
  CHECK_FRESH(stream_total(streams[0]));
}

static void a_status_shows_what_the_program_has_just_done(void) {
  char text[64] = "", name[16] = "";
  int file = open("/proc/self/status", O_RDONLY);
  prctl(PR_SET_NAME, "first");
  CHECK(read(file, text, 63) > 0 && strstr(text, "Name:\tfirst\n"));
  lseek(file, 0, SEEK_SET), prctl(PR_SET_NAME, "second");
  CHECK(read(file, text, 63) > 0 && strstr(text, "Name:\tsecond\n"));
  FILE *stream = fopen("/proc/self/status", "r");
  prctl(PR_SET_NAME, "third");
  CHECK(fscanf(stream, "Name: %15s", name) == 1 && strcmp(name, "third") == 0);
}

static void duplicates_and_children_share_the_offset(void) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  int file = open(MEMINFO, O_RDONLY), copy = dup(file), status;
  for (int round = 0; round < 3; round++) {
    CHECK_FRESH(lseek(file, 0, SEEK_SET) + read_total(copy));
    CHECK_EQUAL(lseek(file, 0, SEEK_CUR), 63);
  }
  if (fork() == 0) _exit(lseek(file, 0, SEEK_SET));
  CHECK(wait(&status) > 0 && status == 0);
  CHECK_FRESH(read_total(copy));
}

static void a_view_is_refreshed_after_a_change_of_user(void) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  int file = open(MEMINFO, O_RDONLY);
  CHECK(chmod(".", 0755) == 0 && chmod("cg/memory.max", 0666) == 0);
  /* Any other user is already without root's right to write to every file. */
  CHECK(geteuid() != 0 || setuid(65534) == 0);
  CHECK_FRESH(read_total(file));
}

static int shared;

static void *reread_for_ever(void *is_checked) {
  for (char text[1 << 13];;) {
    ssize_t length = pread(shared, text, sizeof text, 0);
    if (is_checked) CHECK(length > 0 && total_in(text) == LIMIT && !memchr(text, 0, length) && text[length - 1] == '\n');
  }
  return NULL;
}

static void threads_that_share_a_view_each_read_a_whole_one(void) {
  pthread_t thread;
  shared = open(MEMINFO, O_RDONLY);
  for (int index = 0; index < 3; index++) pthread_create(&thread, NULL, reread_for_ever, &shared);
  usleep(200000);
}

static void a_refresh_never_touches_a_file_that_has_taken_the_number(void) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  int own = open("mine", O_CREAT | O_RDWR, 0666), rounds = 300;
  pthread_t thread;
  shared = open(MEMINFO, O_RDONLY);
  pthread_create(&thread, NULL, reread_for_ever, NULL);
  for (int round = 0; round < rounds; round++) {
    dup2(own, shared), usleep(300);
    CHECK_EQUAL(write(shared, "x", 1), 1);
    int again = open(MEMINFO, O_RDONLY);
    dup2(again, shared), close(again), usleep(300);
  }
  char text[1 << 13] = "";
  CHECK(pread(own, text, sizeof text - 1, 0) == rounds && (int)strspn(text, "x") == rounds);
}

static void a_polled_view_shows_the_limit_by_every_route(void) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  FILE *stream = fopen(MEMINFO, "r");
  int set = epoll_create1(0), copy = dup(fileno(stream)), lowest = dup(0);
  struct epoll_event event = {.events = EPOLLIN};
  unsigned long long kibibytes = 0;
  close(lowest);
  CHECK(epoll_ctl(set, EPOLL_CTL_DEL, fileno(stream), NULL) == -1 && errno == ENOENT);
  CHECK_EQUAL(epoll_ctl(set, EPOLL_CTL_ADD, fileno(stream), &event), 0);
  CHECK(epoll_ctl(set, EPOLL_CTL_ADD, fileno(stream), &event) == -1 && errno == EEXIST);
  CHECK_EQUAL(dup(0), lowest);
  CHECK(fscanf(stream, "MemTotal: %llu", &kibibytes) == 1 && kibibytes * 1024 == LIMIT);
  CHECK_FRESH((rewind(stream), stream_total(stream)));
  CHECK_FRESH(lseek(copy, 0, SEEK_SET) + read_total(copy));
  CHECK_EQUAL(epoll_wait(set, &event, 1, 0), 1);
  fclose(stream), close(copy);
  CHECK_EQUAL(epoll_wait(set, &event, 1, 0), 0);
}

static void a_view_can_be_polled(void) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  int set = epoll_create1(0), file = open(MEMINFO, O_RDONLY | O_NONBLOCK);
  struct epoll_event event = {.events = EPOLLIN, .data.u32 = 7};
  errno = EDOM;
  CHECK(epoll_ctl(set, EPOLL_CTL_ADD, file, &event) == 0 && errno == EDOM);
  CHECK(epoll_wait(set, &event, 1, 0) == 1 && event.events == EPOLLIN && event.data.u32 == 7);
  CHECK(fcntl(file, F_GETFL) & O_NONBLOCK);
  CHECK_EQUAL(read_total(file), LIMIT);
  char text[1 << 14] = "";
  CHECK(read(file, text, sizeof text - 1) > 0 && !total_in(text) && strstr(text, "\nCached:"));
  CHECK_EQUAL(read(file, text, sizeof text), 0);
  CHECK_FRESH(lseek(file, 0, SEEK_SET) + read_total(file));
  CHECK_FRESH(pread(file, text, 63, 0) > 0 ? total_in(text) : 0);
  CHECK_EQUAL(epoll_ctl(set, EPOLL_CTL_MOD, file, &event), 0);

  close(file);
  CHECK_EQUAL(epoll_wait(set, &event, 1, 0), 0);
  CHECK_EQUAL(open("proc/meminfo", O_RDONLY), file);
  CHECK_EQUAL(read_total(file), MIB(16384));
  CHECK(epoll_ctl(set, EPOLL_CTL_ADD, file, &event) == -1 && errno == EPERM);
}

static void many_views_can_be_polled(void) {
  int set = epoll_create1(0), files[200];
  for (int index = 0; index < 200; index++) {
    files[index] = open(MEMINFO, O_RDONLY);
    CHECK_EQUAL(epoll_ctl(set, EPOLL_CTL_ADD, files[index], &(struct epoll_event){0}), 0);
  }
  for (int index = 0; index < 200; index++) CHECK_EQUAL(read_total(files[index]), LIMIT);
}

static void a_reused_number_is_no_longer_a_view(void) {
  CHECK_EQUAL(chdir(getenv("OSLIMITS_ROOT")), 0);
  int view = open(MEMINFO, O_RDONLY);
  CHECK_EQUAL(read_total(view), LIMIT);
  close(view);
  /* As like a view as a file can be. */
  int file = open("mine", O_CREAT | O_RDWR, 0444);
  CHECK_EQUAL(fchmod(file, 01666), 0);
  CHECK_EQUAL(file, view);
  CHECK_EQUAL(unlink("mine"), 0);
  CHECK_EQUAL(write(file, "MemTotal: 7", 11), 11);
  CHECK_EQUAL(lseek(file, 0, SEEK_SET) + read_total(file), 7 * 1024);

  FILE *in_memory = fmemopen("MemTotal: 8", 11, "r");
  CHECK_EQUAL(fseek(in_memory, 0, SEEK_SET) + stream_total(in_memory), 8 * 1024);
}

RUN_ONE_OF(SCENARIO(every_way_of_opening_gives_the_view),
           SCENARIO(every_spelling_of_the_path_gives_the_view), SCENARIO(namesakes_are_left_alone),
           SCENARIO(other_opens_keep_their_modes_and_errors),
           SCENARIO(a_view_is_like_the_real_descriptor), SCENARIO(a_rewind_gives_fresh_numbers),
           SCENARIO(the_first_read_gives_the_figures_of_now),
           SCENARIO(a_status_shows_what_the_program_has_just_done),
           SCENARIO(duplicates_and_children_share_the_offset),
           SCENARIO(a_view_is_refreshed_after_a_change_of_user),
           SCENARIO(threads_that_share_a_view_each_read_a_whole_one),
           SCENARIO(a_refresh_never_touches_a_file_that_has_taken_the_number),
           SCENARIO(a_polled_view_shows_the_limit_by_every_route),
           SCENARIO(a_view_can_be_polled), SCENARIO(many_views_can_be_polled),
           SCENARIO(a_reused_number_is_no_longer_a_view))
