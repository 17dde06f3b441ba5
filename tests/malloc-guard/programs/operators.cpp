// Uses every form of new and delete under a limit of 64 MiB. With OWN_OPERATORS it replaces the two
// that the others must call. Built as a library, it is a plugin for a C program.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <new>

#define REQUIRE(condition) ((condition) ? (void)0 : (std::puts(#condition), std::exit(1)))

static int own_blocks;

#ifdef OWN_OPERATORS
// The offset makes free() fail on these blocks.
void* operator new(std::size_t bytes) {
  char* block = static_cast<char*>(std::malloc(bytes + 16));
  if (!block) throw std::bad_alloc();
  own_blocks++;
  return block + 16;
}

void operator delete(void* block) noexcept { std::free(static_cast<char*>(block) - 16); }
#endif

template <typename Call>
static bool throws(Call call) {
  try {
    call();
  } catch (const std::bad_alloc&) {
    return true;
  }
  return false;
}

extern "C" void use_operators() {
  const std::align_val_t page{4096};
  auto aligned = [](void* block) {
    REQUIRE(block && reinterpret_cast<std::uintptr_t>(block) % 4096 == 0);
    return block;
  };
  // A large block that was never deleted would count, and leave no room for the later ones.
  for (std::size_t bytes : {0, 100, 30 << 20}) {
    operator delete(operator new(bytes));
    operator delete(operator new(bytes), bytes);
    operator delete(operator new(bytes, std::nothrow), std::nothrow);
    operator delete[](operator new[](bytes));
    operator delete[](operator new[](bytes), bytes);
    operator delete[](operator new[](bytes, std::nothrow), std::nothrow);
    operator delete(aligned(operator new(bytes, page)), page);
    operator delete(aligned(operator new(bytes, page)), bytes, page);
    operator delete(aligned(operator new(bytes, page, std::nothrow)), page, std::nothrow);
    operator delete[](aligned(operator new[](bytes, page)), page);
    operator delete[](aligned(operator new[](bytes, page)), bytes, page);
    operator delete[](aligned(operator new[](bytes, page, std::nothrow)), page, std::nothrow);
  }
#ifndef ONLY_WHAT_FITS
  const std::size_t too_much = 100 << 20;
  REQUIRE(throws([&] { return operator new(too_much); }));
  REQUIRE(throws([&] { return operator new[](too_much); }));
  REQUIRE(throws([&] { return operator new(too_much, page); }));
  REQUIRE(throws([&] { return operator new[](too_much, page); }));
  REQUIRE(!operator new(too_much, std::nothrow) && !operator new[](too_much, page, std::nothrow));

  static int handler_calls;
  std::set_new_handler([] {
    if (++handler_calls == 2) std::set_new_handler(nullptr);
  });
  REQUIRE(throws([&] { return operator new(too_much, page); }) && handler_calls == 2);
#endif
  std::printf("%d of its own\n", own_blocks);
}

int main() { use_operators(); }
