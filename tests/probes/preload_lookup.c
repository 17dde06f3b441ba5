/* With -DLIBRARY, the part of a C library that musl lacks. Otherwise a program that prints what it
 * gets from functions that only the preload exports under these names and versions. */

#include <errno.h>
#include <stdio.h>

#ifdef LIBRARY
int __open_2(void) { return -2; }
__attribute__((symver("__openat_2@OLD"))) int for_old_programs(void) { return -3; }
#else
__attribute__((weak)) int __open64_2(const char *, int);
__attribute__((weak)) int __openat_2(int, const char *, int);
__attribute__((weak)) int __pread_chk(int, void *, size_t, long, size_t);

int main(void) {
  printf("%d %d ", __open64_2("", 0), __openat_2(0, "", 0));
  int missing = __pread_chk(0, NULL, 0, 0, 0);
  printf("%d %s\n", missing, errno == ENOSYS ? "ENOSYS" : "?");
}
#endif
