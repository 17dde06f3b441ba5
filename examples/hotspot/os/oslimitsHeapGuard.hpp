// Throws OutOfMemoryError where the kernel would kill the JVM (-XX:+UseHeapGuard).
//
// The collectors size the heap as they always do, since a page costs nothing until it is written.
// A collection cannot be refused halfway, so the guard keeps this true between collections:
//
//   room >= what the next collection may write
//
// Room is the memory that the process can still use, less the library's reserve. If an allocation would
// leave too little, the guard returns free pages to the kernel. Then it tries a young collection, a full
// one, and one that clears soft references, and after each it waits for dead direct buffers to be freed.
// Only then does it refuse the allocation.

#ifndef OSLIMITS_HEAP_GUARD_HPP
#define OSLIMITS_HEAP_GUARD_HPP

#include "memory/allStatic.hpp"
#include "memory/memRegion.hpp"

class JavaThread;

class HeapGuard : AllStatic {
 public:
  static void start(MemRegion reserved_heap);

  // These wrap CollectedHeap's methods of the same names. Those are not public, so the caller passes them in.
  static HeapWord* allocate_new_tlab(HeapWord* (*allocate)(size_t, size_t, size_t*),
                                     size_t least_words, size_t words, size_t* actual_words);
  static HeapWord* mem_allocate(HeapWord* (*allocate)(size_t, bool*), size_t words, bool* is_past_overhead_limit);

  // In place of os::malloc, for Unsafe.allocateMemory.
  static void* allocate_native(JavaThread* thread, size_t bytes);

  // The first is called before a thread is created, and the second before it starts to run.
  static bool admits_thread();
  static void write_stack(JavaThread* thread);

  // Returns free pages if room is short. A full collection may follow a young one in the same pause, and
  // then moves the survivors a second time.
  static void before_full_collection();

  // Whether G1 may copy objects into this region.
  static bool admits_copies(HeapWord* start, size_t bytes);

  // How many bytes a running collection may write by choice, on top of those that it must write.
  static size_t spare();

  // How much of `wanted` G1 may commit ahead of need. Committing is not free, as G1 writes its
  // tables for every region that it commits.
  static size_t useful_growth(size_t wanted);
};

#endif
