/* Prints a sum that a team of threads works out in many short loops. */

#include <stdio.h>

int main(void) {
  unsigned long long sum = 0;
  for (int round = 0; round < 50; round++) {
#pragma omp parallel for reduction(+ : sum)
    for (unsigned step = 1; step < 1000000; step++) sum += 4000000000u % (step + round);
  }
  printf("%llu\n", sum);
}
