// Whether threads that charge their own heap guards slow each other down, and what a guard adds to
// allocating and freeing large blocks. Run it under a limit of 256 MiB.

#include <oslimits.hpp>

#include <malloc.h>

#include <thread>

#include "../measure.hpp"

static void charge(long times, int mode) {
  oslimits::HeapGuard guard;
  guard.values.mode = mode;
  require(guard.start() == OSLIMITS_OK, "start a guard");
  for (long i = 0; i < times; i++) require(guard.charge(32), "charge");
  guard.release();
}

static Case on_threads(const char* name, int count, int mode) {
  return {name, [=](long times) {
            return timed([=] {
              std::vector<std::thread> threads;
              for (int i = 0; i < count; i++) threads.emplace_back(charge, times, mode);
              for (std::thread& thread : threads) thread.join();
            })(1);
          }};
}

enum class Calls { None, Charge, Block };

// The allocator reuses its pages and the program writes one byte to each, so the guard's share is at its largest.
static Case churn(const char* name, Calls calls) {
  static thread_local oslimits::HeapGuard guard;
  guard.values.mode = OSLIMITS_HEAP_GUARD_CONTAINER;
  require(guard.start() == OSLIMITS_OK, "start a guard");
  return {name, timed([=] {
            size_t bytes = (32 << 10) + size_t(std::rand()) % (992 << 10);
            require(calls != Calls::Charge || guard.charge(bytes), "charge");
            char* block = static_cast<char*>(std::malloc(bytes));
            require(calls != Calls::Block || guard.add_block(block, bytes), "add a block");
            for (size_t at = 0; at < bytes; at += 4096) static_cast<volatile char*>(block)[at] = 1;
            if (calls == Calls::Block) oslimits_heap_guard_remove_block(block, bytes);
            std::free(block);
          })};
}

int main() {
  print_heading("a charge of 32 bytes, on each thread");
  // A guard without a cap shares nothing, and shows what the machine itself loses on two threads.
  compare({on_threads("container mode, one thread", 1, OSLIMITS_HEAP_GUARD_CONTAINER),
           on_threads("container mode, two threads", 2, OSLIMITS_HEAP_GUARD_CONTAINER),
           on_threads("no cap, one thread", 1, OSLIMITS_HEAP_GUARD_CAP),
           on_threads("no cap, two threads", 2, OSLIMITS_HEAP_GUARD_CAP)},
          2e7);

  const std::vector<char> live(120 << 20, 1);
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  print_heading("a block of 32 KiB to 1 MiB, beside 120 MiB in use");
  compare({churn("no guard", Calls::None), churn("a charge", Calls::Charge), churn("the block's calls", Calls::Block)},
          2e7, 51);
  return live.back() != 1;
}
