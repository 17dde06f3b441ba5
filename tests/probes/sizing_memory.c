/* Preloaded into a JVM, this makes it see a machine with PRETEND_MEMORY bytes. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

long sysconf(int name) {
  if (name == _SC_PHYS_PAGES) return atoll(getenv("PRETEND_MEMORY")) / getpagesize();
  long (*next)(int) = (long (*)(int))dlsym(RTLD_NEXT, "sysconf");
  return next(name);
}

/* Or the kernel would refuse an initial heap above the real machine's memory. */
void *mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset) {
  return (void *)syscall(SYS_mmap, address, size, protection, flags | MAP_NORESERVE, file, offset);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
  return mmap64(address, size, protection, flags, file, offset);
}
