// Throws OutOfMemoryError where the kernel would kill the JVM (-XX:+UseHeapGuard).
//
// The collectors size the heap as they always do, since a page costs nothing until it is written.
// A collection cannot be refused halfway, so the guard keeps this true between collections:
//
//   room >= what the next collection may write
//
// An allocation that would break it first has free pages returned to the kernel, and then ever
// harder collections run. Only after the last of those is it refused.

#ifndef OSLIMITS_HEAP_GUARD_HPP
#define OSLIMITS_HEAP_GUARD_HPP

#include "memory/allStatic.hpp"
#include "memory/memRegion.hpp"

class JavaThread;

class HeapGuard : AllStatic {
 public:
  static void start(MemRegion reserved_heap);

  // Around CollectedHeap's calls of these names, which are not public and so are passed in.
  static HeapWord* allocate_new_tlab(HeapWord* (*allocate)(size_t, size_t, size_t*),
                                     size_t least_words, size_t words, size_t* actual_words);
  static HeapWord* mem_allocate(HeapWord* (*allocate)(size_t, bool*), size_t words, bool* is_past_overhead_limit);

  // In place of os::malloc, for Unsafe.allocateMemory.
  static void* allocate_native(JavaThread* thread, size_t bytes);

  // Before a thread is made, and before it is let run.
  static bool admits_thread();
  static void write_stack(JavaThread* thread);

  // It may follow a young collection in the same pause, and move the survivors a second time.
  static void before_full_collection();

  // Whether G1 may copy objects into this region.
  static bool admits_copies(HeapWord* start, size_t bytes);

  // What a running collection may write beyond what it has to.
  static size_t spare();

  // How much of `wanted` G1 may commit ahead of need. It writes tables for all that it commits.
  static size_t useful_growth(size_t wanted);
};

#endif
