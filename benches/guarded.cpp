// The cost of a malloc and its free under liboslimits_guard.so, beside glibc's own in the same process.

#include "measure.hpp"

extern "C" void* __libc_malloc(size_t);
extern "C" void __libc_free(void*);

static Batch pair(void* (*allocate)(size_t), void (*release)(void*), size_t bytes) {
  return timed([=] {
    void* volatile block = allocate(bytes);
    release(block);
  });
}

int main() {
  print_heading("malloc and free");
  for (size_t bytes : {64, 4096, 1 << 20}) {
    const std::string size = std::to_string(bytes) + " bytes, ";
    compare({{size + "glibc", pair(__libc_malloc, __libc_free, bytes)},
             {size + "guarded", pair(std::malloc, std::free, bytes)}});
  }
}
