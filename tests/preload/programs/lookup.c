/* With -DLIBRARY, the part of a C library that musl lacks. Otherwise a program that prints what it
 * gets from functions that only the preload exports under these names and versions. */

#ifdef LIBRARY
int __open_2(void) { return -2; }
__attribute__((symver("__openat_2@OLD"))) int for_old_programs(void) { return -3; }
/* Only the preload calls the resolver, as musl's linker would not. */
static int chosen(void) { return -4; }
static void *choose(void) { return chosen; }
int __read_chk(void) __attribute__((ifunc("choose")));
#else
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>

#define PROBED __attribute__((weak))
PROBED int __open64_2(const char *, int), __openat_2(int, const char *, int), __read_chk(int);
PROBED long __pread_chk(int, void *, size_t, long, size_t);
PROBED long preadv64v2(int, struct iovec *, int, long, int);
PROBED int openat2(int, const char *, uint64_t *, size_t), statx(int, const char *, int, int, void *);

static char text[256];
static long total(long length) { return length > 0 ? atol(text + sizeof "MemTotal:") : -1; }

int main(void) {
  printf("%d %d %d ", __open64_2("", 0), __openat_2(0, "", 0), __read_chk(0));
  int file = open("/proc/meminfo", O_RDONLY);
  printf("%ld ", total(__pread_chk(file, text, 63, 0, sizeof text)));
  printf("%ld ", total(preadv64v2(file, &(struct iovec){text, 63}, 1, 0, 0)));
  uint64_t how[3] = {O_RDONLY}, status[32];
  file = openat2(AT_FDCWD, "/proc/meminfo", how, sizeof how);
  printf("%ld ", total(__pread_chk(file, text, 63, 0, sizeof text)));
  printf("%d\n", statx(AT_FDCWD, "/", 0, 0, status));
}
#endif
