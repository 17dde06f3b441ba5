/* figures LEVEL: prints every figure of that level, or for -1 of the limiting one, one a line. */

#include <inttypes.h>
#include <oslimits.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int64_t value;
  uint32_t level = argc == 2 ? (uint32_t)atoi(argv[1]) : 0;
  oslimits_status status;
  for (int figure = 0; (status = oslimits_figure_read(figure, level, &value)) == OSLIMITS_OK; figure++) {
    printf("%" PRId64 "\n", value);
  }
  return status != OSLIMITS_ERROR_BAD_VALUE || oslimits_figure_read(0, level, NULL) != OSLIMITS_ERROR_NULL_POINTER;
}
