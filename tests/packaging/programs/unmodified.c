/* Prints what the manual's vm.c does, but asks libc, as a program that needs the preload would.
 * With an argument it prints the page size and the C library instead. */

#include <stdio.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <gnu/libc-version.h>
#else
#define gnu_get_libc_version() "none"
#endif

int main(int argc, char **argv) {
  long long page = sysconf(_SC_PAGESIZE);
  (void)argv;
  if (argc > 1) return printf("pages of %lld, glibc %s\n", page, gnu_get_libc_version()) < 0;

  /* Memory through a file too, as the file wrappers differ most between systems. */
  long long total_kib = 0;
  FILE *meminfo = fopen("/proc/meminfo", "r");
  if (meminfo == NULL || fscanf(meminfo, "MemTotal: %lld", &total_kib) != 1) return 1;
  if (total_kib * 1024 != sysconf(_SC_PHYS_PAGES) * page) return 2;

  printf("%lld bytes, %lld available, %ld CPUs\n", total_kib * 1024,
         sysconf(_SC_AVPHYS_PAGES) * page, sysconf(_SC_NPROCESSORS_ONLN));
  return 0;
}
