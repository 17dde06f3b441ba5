// Prints C++'s count, the size of an OpenMP team, and how many CPUs the kernel lets it run on.

#include "probe.h"

#include <thread>

int main() {
  int team = 0;
#pragma omp parallel reduction(+ : team)
  team++;
  cpu_set_t mask = kernel_mask();
  printf("%u %d %d\n", std::thread::hardware_concurrency(), team, CPU_COUNT(&mask));
  return any_check_failed;
}
