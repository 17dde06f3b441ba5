// sanitized clean|mismatch: under each sanitizer, each mode must end with the same status with the guard as without.
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

int main(int, char** arguments) {
  if (arguments[1] == std::string("mismatch")) {
    int* volatile numbers = new int[4];
    std::free(numbers);
  }
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; i++) {
    threads.emplace_back([] {
      for (int k = 0; k < 3000; k++) std::vector<char> block(k * 977 % 300000);
    });
  }
  for (auto& thread : threads) thread.join();
}
