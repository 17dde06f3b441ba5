/* Preloaded into a JVM, this makes it see a machine with PRETEND_MEMORY bytes. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

long sysconf(int name) {
  if (name == _SC_PHYS_PAGES) return atoll(getenv("PRETEND_MEMORY")) / getpagesize();
  long (*next)(int) = (long (*)(int))dlsym(RTLD_NEXT, "sysconf");
  return next(name);
}

/* ZGC allocates its whole initial heap in a memory file. A sparse one serves as well. */
int posix_fallocate64(int file, off64_t offset, off64_t size) {
  return lseek(file, 0, SEEK_END) < offset + size ? ftruncate(file, offset + size) : 0;
}

int posix_fallocate(int file, off_t offset, off_t size) { return posix_fallocate64(file, offset, size); }

long syscall(long number, ...) {
  long with[6];
  va_list arguments;
  va_start(arguments, number);
  for (int index = 0; index < 6; index++) with[index] = va_arg(arguments, long);
  va_end(arguments);
  if (number == SYS_fallocate) return posix_fallocate64((int)with[0], with[2], with[3]);
  long (*next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
  return next(number, with[0], with[1], with[2], with[3], with[4], with[5]);
}

/* Or the kernel would refuse an initial heap above the real machine's memory. */
void *mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset) {
  return (void *)syscall(SYS_mmap, address, size, protection, flags | MAP_NORESERVE, file, offset);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
  return mmap64(address, size, protection, flags, file, offset);
}
