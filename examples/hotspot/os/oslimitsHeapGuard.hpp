// Keeps the committed heap within what the container has room for (-XX:+UseHeapGuard).
//
// A collector that cannot grow its heap collects, and then throws OutOfMemoryError, as it does at
// -Xmx. So the guard only has to size each expansion, and to have the heap shrunk when room that
// it counted on has gone: the limit was lowered, a sibling grew, or -Xms never fitted.

#ifndef OSLIMITS_HEAP_GUARD_HPP
#define OSLIMITS_HEAP_GUARD_HPP

#include "memory/allStatic.hpp"
#include "memory/memRegion.hpp"

class HeapGuard : AllStatic {
 public:
  // The heap's reserved range, before any of it is committed.
  static void watch(MemRegion heap);

  // Every range that the VM commits or uncommits. Those outside the heap are skipped.
  static void committed(const char* address, size_t bytes);
  static void uncommitted(const char* address, size_t bytes);

  // A Java thread is about to take `words` from the heap. This may collect.
  static void allocating(size_t words);

  // The collectors call the rest, with Heap_lock or at a safepoint.

  // How much of the `wanted` bytes the heap could grow by.
  static size_t possible_growth(size_t wanted);

  // How much of the `wanted` bytes, or G1 regions, it may grow by now.
  static size_t growth(size_t wanted);
  static uint regions(uint wanted);

  // How many of the `unused` bytes to uncommit after a full collection.
  static size_t excess(size_t unused);

  // The size for Serial's young generation, which has `current` bytes and asks for `wanted`.
  static size_t young_size(size_t current, size_t wanted);
};

#endif
