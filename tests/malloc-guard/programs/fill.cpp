// fill KIND ROUNDS [MIB]: as fill.py. Built as a library, it is a plugin for a C program.

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <list>
#include <new>
#include <string>
#include <vector>

#ifdef OWN_OPERATORS
// The operators of jemalloc and its like do not call malloc, and so are not guarded.
void* operator new(std::size_t bytes) {
  if (void* block = std::malloc(bytes)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
#endif

namespace {

long resident() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "RssAnon:") {}
  long kibibytes = 0;
  status >> kibibytes;
  return kibibytes;
}

struct alignas(256) Aligned {
  char bytes[256] = {1};
};

struct Held {
  std::list<std::string> small;
  std::list<std::vector<char>> large;
  std::list<Aligned> aligned;

  void grow(const std::string& kind) {
    if (kind == "large" || kind == "huge") {
      large.emplace_back(kind == "large" ? 1000000 : 20000000, 'x');
      return;
    }
    for (int count = 0; count < 1000; count++) {
      if (kind == "aligned") aligned.emplace_back();
      else small.emplace_back(100, 'x');
    }
  }
};

}  // namespace

extern "C" void fill(const char* kind, int rounds, long enough_mebibytes) {
  for (int round = 0; round < rounds; round++) {
    Held held;
    try {
      while (enough_mebibytes == 0 || resident() < enough_mebibytes << 10) held.grow(kind);
      std::printf("fitted %ld\n", resident());
    } catch (const std::bad_alloc&) {
      std::printf("caught %ld\n", resident());
    }
    std::fflush(stdout);
  }
}

int main(int count, char** arguments) {
  fill(arguments[1], std::atoi(arguments[2]), count > 3 ? std::atol(arguments[3]) : 0);
}
