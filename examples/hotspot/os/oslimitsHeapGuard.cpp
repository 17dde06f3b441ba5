#include "precompiled.hpp"
#include "oslimits/oslimitsHeapGuard.hpp"

#include "gc/g1/g1CollectedHeap.inline.hpp"
#include "gc/shared/gc_globals.hpp"
#include "logging/log.hpp"
#include "oslimits/oslimitsContainer.hpp"
#include "runtime/atomic.hpp"
#include "runtime/init.hpp"
#include "runtime/safepoint.hpp"

// The heap moves in these steps, so that it does not collect again for each page that comes free.
static const size_t GRAIN = 1 * M;
// Allocation between two looks at the room: a 16th of the headroom, within these bounds.
static const size_t LEAST_INTERVAL = 4 * M, MOST_INTERVAL = 64 * M;
// Shrinking leaves this much unused, so that a program whose data does not grow can go on.
static const size_t LEAST_UNUSED = 2 * M;

// Empty while the guard is off.
static MemRegion watched;
static volatile size_t allocated_since_look, interval;
static volatile uint64_t physical_at_look;
// The collection that found no room. Serial would ask again for each object that it promotes.
static volatile uint refused_in = UINT_MAX;

static int64_t capacity() { return Universe::heap()->capacity(); }

// Without a limit the host may overcommit or swap, as it does for any JVM.
static bool is_guarding() {
  return !watched.is_empty() && is_init_completed() &&
         (oslimits_memory_limit() != UINT64_MAX || Oslimits::figure(OSLIMITS_FIGURE_MEMORY_THROTTLE_LIMIT) >= 0);
}

// Room kept for what the VM touches outside a heap of this size: the collector's tables and stacks,
// which grow with the heap, and compiled code and classes.
static int64_t margin(int64_t heap) { return heap / 16 + MIN2<int64_t>(8 * M, os_physical_memory() / 32); }

// How far the heap may grow and keep its margin. Below 0, how far it must shrink to regain it.
static int64_t spare(int64_t room) { return (room - margin(capacity())) / 17 * 16; }

// Some of the margin is there to be used, so the heap shrinks only when most of it has gone.
static bool is_overcommitted(int64_t room) { return room < margin(capacity()) / 4; }

// Some of the room may be slab. Only a check has the kernel give that up, before threads rely on it.
static bool passes_check(size_t bytes) {
  oslimits_heap_guard guard = {};
  guard.size = sizeof guard;
  guard.mode = OSLIMITS_HEAP_GUARD_CONTAINER;
  oslimits_heap_guard_start(&guard);
  bool passes = oslimits_heap_guard_check(&guard, bytes);
  oslimits_heap_guard_release(&guard);
  return passes;
}

void HeapGuard::watch(MemRegion heap) {
  // Explicit huge pages are not charged to the memory controller.
  bool is_charged = !UseLargePages || UseTransparentHugePages;
  if (UseHeapGuard && UseContainerSupport && is_charged && (UseSerialGC || UseG1GC)) watched = heap;
}

void HeapGuard::committed(const char* address, size_t bytes) {
  if (watched.contains(address)) oslimits_heap_guard_commit(nullptr, address, bytes);
}

void HeapGuard::uncommitted(const char* address, size_t bytes) {
  if (!watched.contains(address)) return;
  oslimits_heap_guard_uncommit(address, bytes);
  Atomic::store(&refused_in, UINT_MAX);
}

void HeapGuard::allocating(size_t words) {
  if (watched.is_empty()) return;
  size_t allocated = Atomic::add(&allocated_since_look, words * HeapWordSize);
  if (allocated < LEAST_INTERVAL) return;
  // A new limit cuts the interval short.
  uint64_t physical = os_physical_memory();
  if (allocated < Atomic::load(&interval) && physical == Atomic::load(&physical_at_look)) return;
  Atomic::store(&allocated_since_look, size_t(0));
  Atomic::store(&physical_at_look, physical);

  uint64_t headroom = oslimits_memory_headroom();
  Atomic::store(&interval, MIN2<size_t>(headroom / 16, MOST_INTERVAL));
  // The room costs more to measure than the headroom, and only unused heap can be untouched.
  if (!is_guarding() || headroom / 2 > Universe::heap()->unused() + margin(capacity())) return;
  passes_check(0);
  if (is_overcommitted(oslimits_heap_guard_room())) Universe::heap()->collect(GCCause::_allocation_failure);
}

size_t HeapGuard::possible_growth(size_t wanted) {
  if (wanted == 0 || watched.is_empty()) return wanted;
  uint collection = Universe::heap()->total_collections();
  if (SafepointSynchronize::is_at_safepoint() && Atomic::load(&refused_in) == collection) return 0;
  if (!is_guarding()) return wanted;

  int64_t bytes = spare(oslimits_heap_guard_room());
  // G1 uncommits some time after it has shrunk.
  if (bytes < int64_t(wanted) && UseG1GC && G1CollectedHeap::heap()->uncommit_regions(UINT_MAX) > 0) {
    bytes = spare(oslimits_heap_guard_room());
  }
  size_t granted = MIN2(wanted, align_down(size_t(MAX2<int64_t>(bytes, 0)), GRAIN));
  if (granted < wanted) {
    log_debug(gc, heap)("The container has room for " SIZE_FORMAT "M more heap", granted / M);
  }
  if (granted == 0) Atomic::store(&refused_in, collection);
  return granted;
}

size_t HeapGuard::growth(size_t wanted) {
  size_t bytes = possible_growth(wanted);
  while (bytes > 0 && is_guarding() && !passes_check(bytes)) bytes = align_down(bytes / 2, GRAIN);
  return bytes;
}

uint HeapGuard::regions(uint wanted) { return growth(wanted * HeapRegion::GrainBytes) / HeapRegion::GrainBytes; }

size_t HeapGuard::excess(size_t unused) {
  if (unused <= LEAST_UNUSED || !is_guarding()) return 0;
  int64_t room = oslimits_heap_guard_room();
  if (!is_overcommitted(room)) return 0;
  size_t grain = UseG1GC ? HeapRegion::GrainBytes : GRAIN;
  size_t bytes = MIN2(align_up(size_t(-spare(room)), grain), align_down(unused - LEAST_UNUSED, grain));
  log_info(gc, heap)("Uncommitting " SIZE_FORMAT "M of heap that the container has no room for", bytes / M);
  return bytes;
}

size_t HeapGuard::young_size(size_t current, size_t wanted) {
  if (!is_guarding()) return wanted;
  int64_t room = oslimits_heap_guard_room(), bytes = spare(room);
  if (!is_overcommitted(room) && int64_t(wanted) <= int64_t(current) + MAX2<int64_t>(bytes, 0)) return wanted;
  // The young generation gets its usual share of the heap that fits, and the old one can have the rest.
  int64_t share = MIN2<int64_t>((capacity() + bytes) / int64_t(NewRatio + 1), int64_t(current) + bytes);
  size_t size = MIN2(wanted, align_down(size_t(MAX2<int64_t>(share, LEAST_UNUSED)), GRAIN));
  return is_overcommitted(room) ? MIN2(size, current) : MAX2(size, current);
}
