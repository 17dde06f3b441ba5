// What the heap guard must know of Serial, Parallel and G1: how much new memory their next collection
// may write, and how to make them give memory back.

#ifndef OSLIMITS_COLLECTOR_HPP
#define OSLIMITS_COLLECTOR_HPP

#include "memory/allStatic.hpp"
#include "memory/memRegion.hpp"

class Collector : AllStatic {
 public:
  // The last resort also clears soft references, and leaves no dead objects in place.
  enum Effort { NONE, YOUNG, FULL, LAST_RESORT };

  // What the next collection may write: copies of young objects, and outside the heap its saved
  // headers, mark bitmaps and card tables.
  static size_t need_to_copy();
  static size_t need_beside_heap();

  // An object has got an identity hash, which a full collection must save beside the heap.
  static void hashed();

  static bool may_be_young(size_t words);

  // The VM has mapped new memory, which must not get huge pages once room has been short.
  static void mapped(void* start, size_t bytes);

  // From a Java thread, this also retires all allocation buffers.
  static void return_free_pages(MemRegion reserved_heap);
  // A number that changes whenever all allocation buffers are retired.
  static uint retirements();

  // Only Java threads call the rest.

  static void collect(Effort effort);
  static HeapWord* allocate_old(size_t words);

  // Stops counting saved headers if they need more than `headroom`, and tells whether it did. A full
  // collection would then get the JVM killed, so it is better to go on, as the program may never need one.
  static bool write_off_headers(size_t headroom);
};

#endif
