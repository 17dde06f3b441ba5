#include <oslimits.h>
#include <stdio.h>

#if OSLIMITS_VERSION_NUMBER < 1000
#error "the preprocessor cannot compare versions"
#endif

int main(void) {
  unsigned number = oslimits_version_number();
  printf("%d.%d.%d\n", OSLIMITS_VERSION_MAJOR, OSLIMITS_VERSION_MINOR, OSLIMITS_VERSION_PATCH);
  printf("%u.%u.%u\n", number / 1000000, number / 1000 % 1000, number % 1000);
  puts(oslimits_version());
  return number != OSLIMITS_VERSION_NUMBER;
}
