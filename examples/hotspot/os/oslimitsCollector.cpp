#include "precompiled.hpp"
#include "oslimits/oslimitsCollector.hpp"

#include <malloc.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "gc/g1/g1CollectedHeap.inline.hpp"
#include "gc/g1/g1VMOperations.hpp"
#include "gc/parallel/parallelScavengeHeap.hpp"
#include "gc/parallel/psScavenge.hpp"
#include "gc/serial/serialHeap.hpp"
#include "gc/serial/tenuredGeneration.inline.hpp"
#include "gc/shared/gcLocker.hpp"
#include "gc/shared/gcVMOperations.hpp"
#include "oslimits/oslimits.h"
#include "runtime/flags/flagSetting.hpp"
#include "runtime/vmThread.hpp"

static const size_t HUGE_PAGE = 2 * M;
// A full collection saves the header of each hashed object, with the object's address.
static const size_t SAVED_HEADER = 2 * HeapWordSize;
// `hashes` is an upper bound on the objects that have a hash. `hashes_found` is their number at the last
// walk of the heap.
static volatile size_t hashes;
static size_t hashes_found;

static SerialHeap* serial() { return SerialHeap::heap(); }
static ParallelScavengeHeap* parallel() { return ParallelScavengeHeap::heap(); }
static G1CollectedHeap* g1() { return G1CollectedHeap::heap(); }

static size_t used() { return UseG1GC ? g1()->used_unlocked() : Universe::heap()->used(); }
static size_t less(size_t bytes, size_t part) { return bytes > part ? bytes - part : 0; }

// The headers take no more than the heap in use, as no object is smaller than its saved header. Parallel
// marks in a bitmap, and saves no headers.
static size_t saved_headers() { return UseParallelGC ? 0 : MIN2(Atomic::load(&hashes) * SAVED_HEADER, used()); }

// Every young object may survive and be copied, as far as the rest of -Xmx has space for the copies.
size_t Collector::need_to_copy() {
  size_t young, space;
  if (UseSerialGC) {
    young = serial()->young_gen()->used();
    space = serial()->young_gen()->to()->capacity() + serial()->old_gen()->max_capacity() - serial()->old_gen()->used();
  } else if (UseParallelGC) {
    young = parallel()->young_gen()->used_in_bytes();
    space = parallel()->young_gen()->to_space()->capacity_in_bytes() + parallel()->old_gen()->max_gen_size() -
            parallel()->old_gen()->used_in_bytes();
  } else {
    young = g1()->young_regions_count() * HeapRegion::GrainBytes;
    space = less(g1()->max_capacity(), used());
  }
  size_t copied = MIN2(young, space);
  // Parallel also queues one word for each young object that an old array refers to. An object has at least
  // two words, so that adds up to half.
  return UseParallelGC ? copied + copied / 2 : copied;
}

// Parallel and G1 have two mark bitmaps, with a bit for each word. Parallel's cover the heap in use, and
// G1's the committed heap. Each marking cycle clears at least one of them, and so writes its pages.
static size_t unwritten_bitmaps() {
  static size_t extent, written[2];
  static uint counted;
  if (UseSerialGC) return 0;
  uint cycles = UseG1GC ? g1()->old_marking_cycles_completed() : 2 * parallel()->total_full_collections();
  while (counted < cycles) written[counted++ % 2] = extent;
  extent = UseG1GC ? g1()->capacity() : used();
  for (size_t& part : written) part = MIN2(part, extent);
  return (2 * extent - written[0] - written[1]) / BitsPerWord;
}

size_t Collector::need_beside_heap() {
  // A collection may grow the heap by twice what is in use. Up to three tables get a byte for each new card.
  size_t growth = MIN2(2 * used(), less(Universe::heap()->max_capacity(), Universe::heap()->capacity()));
  return saved_headers() + unwritten_bitmaps() + 3 * (growth / CardTable::card_size);
}

void Collector::hashed() { Atomic::inc(&hashes, memory_order_relaxed); }

bool Collector::may_be_young(size_t words) { return !UseG1GC || !G1CollectedHeap::is_humongous(words); }

// Runs `action` as a collection runs: in the VM thread, with all others stopped.
template <typename Action>
static void at_safepoint(Action action) {
  struct Operation : VM_GC_Operation {
    Action& _action;
    Operation(Action& action) : VM_GC_Operation(0, GCCause::_allocation_failure), _action(action) {}
    VMOp_Type type() const override { return VMOp_GenCollectFull; }
    bool skip_operation() const override { return false; }
    void doit() override { _action(); }
  } operation(action);
  VMThread::execute(&operation);
}

static void collect_now(Collector::Effort effort) {
  const GCCause::Cause cause = GCCause::_allocation_failure;
  if (effort == Collector::YOUNG && UseSerialGC) return VM_GenCollectFull(0, 0, cause, SerialHeap::YoungGen).doit();
  if (effort == Collector::YOUNG && UseG1GC) return VM_G1CollectForAllocation(0, 0, cause, MaxGCPauseMillis).doit();
  SvcGCMarker marker(effort == Collector::YOUNG ? SvcGCMarker::MINOR : SvcGCMarker::FULL);
  GCCauseSetter setter(Universe::heap(), cause);
  if (effort == Collector::YOUNG) return void(PSScavenge::invoke());
  UIntFlagSetting compacts(MarkSweepAlwaysCompactCount, effort == Collector::FULL ? MarkSweepAlwaysCompactCount : 1);
  Universe::heap()->do_full_collection(effort == Collector::LAST_RESORT);
}

// Walks the heap, so that hashed objects which have been collected no longer count.
static void count_hashes(Collector::Effort effort) {
  size_t in_doubt = less(hashes, effort == Collector::YOUNG ? hashes_found : 0);
  // The walk is not worth its time if it can lower the estimate by less than a 64th of the heap.
  if (UseParallelGC || in_doubt * SAVED_HEADER < used() / 64) return;
  struct Counter : ObjectClosure {
    size_t count = 0;
    void do_object(oop object) override { count += object->mark_must_be_preserved(); }
  } counter;
  Universe::heap()->ensure_parsability(false);
  Universe::heap()->object_iterate(&counter);
  hashes = hashes_found = counter.count;
}

void Collector::collect(Effort effort) {
  // Nothing is collected while native code holds an array.
  for (bool is_held_up = true; is_held_up;) {
    GCLocker::stall_until_clear();
    at_safepoint([&] {
      collect_now(effort);
      is_held_up = GCLocker::is_active_and_needs_gc();
      if (!is_held_up) count_hashes(effort);
    });
  }
}

// Takes the used parts of the heap in order, and returns the pages between them to the kernel. Those stay
// mapped, so the collector need not be told. The unwritten end of a retired buffer lies in a used part. The
// library goes on counting it, because a full collection would slide objects into it.
class GapReturner : public HeapRegionClosure {
  HeapWord* _gap;
  const bool _may_have_huge_pages;

  // The returned part of a huge page stays charged until the page is split, which the kernel may not
  // manage when memory is full. Advice for one of its small pages splits it now. From Linux 6.12 that
  // also drops the pages that hold only zeros. They belong to live objects, so we bring them back before
  // the guard can mistake them for room.
  static void split_huge_pages(MemRegion part) {
    char *first = align_down((char*)part.start(), os::vm_page_size()), *end = (char*)part.end();
    for (char* page = first; page < end; page = align_up(page + 1, HUGE_PAGE)) {
      ::madvise(page, os::vm_page_size(), MADV_COLD);
    }
    ::madvise(first, end - first, MADV_POPULATE_WRITE);
  }

 public:
  GapReturner(HeapWord* start, bool may_have_huge_pages) : _gap(start), _may_have_huge_pages(may_have_huge_pages) {}

  void keep(MemRegion part) {
    HeapWord *start = align_up(_gap, os::vm_page_size()), *end = align_down(part.start(), os::vm_page_size());
    if (start < end) {
      ::madvise(start, pointer_delta(end, start, 1), MADV_DONTNEED);
      oslimits_heap_guard_uncommit(start, pointer_delta(end, start, 1));
    }
    if (_may_have_huge_pages && !part.is_empty()) split_huge_pages(part);
    _gap = part.end();
  }

  template <typename Space>
  void keep_young(Space* eden, Space* from, Space* to) {
    if (from->bottom() > to->bottom()) swap(from, to);
    keep(eden->used_region());
    keep(from->used_region());
    keep(to->used_region());
  }

  bool do_heap_region(HeapRegion* region) override {
    if (!region->is_empty()) keep(MemRegion(region->bottom(), region->top()));
    return false;
  }
};

// How often free pages were returned. From the first time on, huge pages are avoided.
static volatile uint returns;

uint Collector::retirements() { return Universe::heap()->total_collections() + returns; }

void Collector::mapped(void* start, size_t bytes) {
  char* first = align_down(static_cast<char*>(start), os::vm_page_size());
  if (returns > 0) ::madvise(first, static_cast<char*>(start) + bytes - first, MADV_NOHUGEPAGE);
}

void Collector::return_free_pages(MemRegion reserved_heap) {
  if (!SafepointSynchronize::is_at_safepoint()) {
    return at_safepoint([&] {
      Universe::heap()->ensure_parsability(true);
      return_free_pages(reserved_heap);
    });
  }
  // The kernel would fill the gaps here and in malloc's arenas again, by making huge pages of them.
  // So we turn huge pages off for every mapping below the stack. prctl would turn them off for child
  // processes too.
  returns++;
  mapped(nullptr, align_down(uintptr_t(::getauxval(AT_RANDOM)), os::vm_page_size()));
  GapReturner returner(reserved_heap.start(), returns == 1);
  if (UseSerialGC) {
    DefNewGeneration* young = serial()->young_gen();
    returner.keep_young(young->eden(), young->from(), young->to());
    returner.keep(serial()->old_gen()->used_region());
  } else if (UseParallelGC) {
    PSYoungGen* young = parallel()->young_gen();
    returner.keep(parallel()->old_gen()->object_space()->used_region());
    returner.keep_young(young->eden_space(), young->from_space(), young->to_space());
  } else {
    g1()->heap_region_iterate(&returner);
  }
  returner.keep(MemRegion(reserved_heap.end(), size_t(0)));
  // malloc_trim does not trim the end of a thread's arena. `free` does, above a threshold that glibc has
  // raised by now, so we set that back to its default.
  ::mallopt(M_TRIM_THRESHOLD, 128 * K);
  ::malloc_trim(0);
}

HeapWord* Collector::allocate_old(size_t words) {
  MutexLocker locker(Heap_lock);
  if (UseParallelGC) return parallel()->old_gen()->allocate(words);
  if (!UseSerialGC) return nullptr;
  HeapWord* start = serial()->old_gen()->allocate(words, false);
  return start != nullptr ? start : serial()->old_gen()->expand_and_allocate(words, false);
}

bool Collector::write_off_headers(size_t headroom) {
  if (saved_headers() <= headroom) return false;
  Atomic::store(&hashes, size_t(0));
  return true;
}
