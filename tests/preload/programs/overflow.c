/* Reads past a buffer through a call that the preload wraps, for AddressSanitizer to catch. */

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

const char *__asan_default_options(void) { return "symbolize=0"; }

int main(void) {
  volatile size_t size = 8;
  return read(open("/proc/meminfo", O_RDONLY), malloc(size), 64) < 0;
}
