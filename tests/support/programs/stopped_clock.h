/* The library's clock, by the linker's --wrap. While `stopped_at` is set, only the probe moves it. */

#include <stdint.h>
#include <time.h>

static uint64_t stopped_at;
int __real_clock_gettime(clockid_t, struct timespec *);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
  *time = (struct timespec){stopped_at / 1000000000, stopped_at % 1000000000};
  return stopped_at > 0 ? 0 : __real_clock_gettime(clock, time);
}
