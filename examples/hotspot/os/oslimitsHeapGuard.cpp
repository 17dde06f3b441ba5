#include "precompiled.hpp"
#include "oslimits/oslimitsHeapGuard.hpp"

#include "classfile/symbolTable.hpp"
#include "classfile/vmClasses.hpp"
#include "classfile/vmSymbols.hpp"
#include "gc/shared/collectedHeap.hpp"
#include "logging/log.hpp"
#include "oops/klass.inline.hpp"
#include "oops/oop.inline.hpp"
#include "oslimits/oslimits.h"
#include "oslimits/oslimitsCollector.hpp"
#include "runtime/fieldDescriptor.inline.hpp"
#include "runtime/init.hpp"
#include "runtime/interfaceSupport.inline.hpp"
#include "runtime/mutexLocker.hpp"

// A thread's allocation buffer counts in full as soon as the thread gets it, so buffers are kept small.
// This is G1's usual maximum.
static const size_t LARGEST_TLAB = 512 * K;
// About what a new thread writes: its two stacks, and the VM's records of it.
static const size_t THREAD_BYTES = 128 * K;
// Requests within the budget are admitted without measuring the room. A budget is limited in size and
// in time, because other processes use the same room, and limits change.
static const size_t LARGEST_BUDGET = 64 * M;
static const jlong BUDGET_NANOS = 100 * NANOSECS_PER_MILLISEC;
// After a refusal, a guard admits requests from this much of its reserve, so that the error can be handled.
static const size_t HANDLER_BYTES = 4 * M;
// java.nio waits this long for cleaners when it reaches -XX:MaxDirectMemorySize.
static const int CLEANER_MILLIS = 511;

static MemRegion heap;
// Null while the guard is off. It is held while making room, so that no other thread takes that room.
static Mutex* lock;
// `handlers_guard` is made to refuse once at the start, so it admits requests from a part of the reserve.
static oslimits_heap_guard guard, handlers_guard;
// How much this thread may still allocate through `handlers_guard` after its last error. Other threads
// must not use the reserve: the JVM's own code stays cached there, and would otherwise be paged out.
static THREAD_LOCAL size_t handler_bytes;
static size_t budget;
static jlong budget_expiry;
// Bytes that were admitted, but are not yet written or reported to the library.
static volatile size_t in_flight;
// All of -Xmx fits, and the library counts it as committed. Nothing inside the heap then needs more room.
static bool is_heap_promised;
// Whether room is kept for copies of the young objects. G1 needs none, as it can leave objects where they
// are. But that is slow, so G1 too keeps this room once memory has run short for the first time.
static bool keeps_room_to_copy;

struct Request {
  size_t heap_bytes, native_bytes;
  bool is_young;

  size_t cost() const {
    return native_bytes + (is_heap_promised ? 0 : is_young && keeps_room_to_copy ? 2 * heap_bytes : heap_bytes);
  }
};

static size_t collectors_need() {
  return Collector::need_beside_heap() + (keeps_room_to_copy && !is_heap_promised ? Collector::need_to_copy() : 0);
}

// Asks a copy of the guard, because a refusal opens up that guard's reserve. Most refusals here lead to a
// collection and not to an error, so they must not do that.
static bool has_room(size_t bytes) {
  oslimits_heap_guard copy = handler_bytes > 0 ? handlers_guard : guard;
  bool is_admitted = oslimits_heap_guard_check(&copy, bytes);
  oslimits_heap_guard_release(&copy);
  return is_admitted;
}

// Sets a budget that covers the request, if there is room. It asks for at least a whole allocation buffer.
// Otherwise a nearly full heap would be collected once for each small object.
static bool renew_budget(Request request) {
  static size_t extra;
  size_t least = MAX2(request.cost(), Request{LARGEST_TLAB, 0, true}.cost());
  size_t needed = least + collectors_need() + Atomic::load(&in_flight);
  if (os::javaTimeNanos() >= budget_expiry || !has_room(needed + extra)) {
    // Counting the pages of a promised heap would take too long.
    int64_t left = is_heap_promised ? 0 : oslimits_heap_guard_room() - int64_t(needed);
    extra = clamp<int64_t>(left / 2, 0, LARGEST_BUDGET);
    if (extra > 0 && !has_room(needed + extra)) extra = 0;
    budget = budget_expiry = 0;
    if (extra == 0 && !has_room(needed)) return false;
    budget_expiry = os::javaTimeNanos() + BUDGET_NANOS;
  }
  budget = least + extra;
  return true;
}

static void promise_heap(bool is_promised) {
  is_heap_promised = is_promised;
  if (is_promised) oslimits_heap_guard_commit(nullptr, heap.start(), heap.byte_size());
  if (!is_promised) oslimits_heap_guard_uncommit(heap.start(), heap.byte_size());
}

static bool fits_as_it_is(Request request) {
  // Pages that the collector has uncommitted are unwritten again.
  static size_t last_capacity;
  size_t capacity = Universe::heap()->capacity();
  if (is_heap_promised && capacity < last_capacity) promise_heap(true);
  last_capacity = capacity;

  if (request.cost() <= budget && os::javaTimeNanos() < budget_expiry) return true;
  if (renew_budget(request)) return true;
  if (!is_heap_promised && heap.byte_size() < os_physical_memory()) {
    promise_heap(true);
    if (renew_budget(request)) return true;
  }
  if (is_heap_promised) promise_heap(false);
  return false;
}

// A dead direct buffer is freed after the collection, by the thread that handles references.
static void await_cleaners(JavaThread* thread) {
  InstanceKlass* reference = vmClasses::Reference_klass();
  TempNewSymbol name = SymbolTable::new_symbol("processPendingActive");
  fieldDescriptor is_busy;
  guarantee(reference->find_local_field(name, vmSymbols::bool_signature(), &is_busy), "Reference has changed");
  // That thread empties the pending list just before it sets the field. It looks idle in between, so
  // we wait until it has looked idle twice.
  for (int millis = 0, idle_looks = 0; millis < CLEANER_MILLIS; millis++) {
    bool is_idle = !Universe::has_reference_pending_list() && !reference->java_mirror()->bool_field(is_busy.offset());
    idle_looks = is_idle ? idle_looks + 1 : 0;
    if (idle_looks == 2) return;
    ThreadBlockInVM blocked(thread);
    os::naked_short_sleep(1);
  }
}

static bool fits_in_returned_pages(Request request) {
  Collector::return_free_pages(heap);
  return renew_budget(request);
}

static bool make_room(JavaThread* thread, Request request, Collector::Effort most) {
  if (fits_in_returned_pages(request)) return true;
  keeps_room_to_copy = true;
  for (int effort = Collector::YOUNG; effort <= most; effort++) {
    if (effort == Collector::FULL && Collector::write_off_headers(oslimits_memory_headroom()) && renew_budget(request)) {
      return true;
    }
    log_info(gc, heap)("Collecting, as the container is short of room");
    Collector::collect(Collector::Effort(effort));
    if (renew_budget(request)) return true;
    await_cleaners(thread);
    if (fits_in_returned_pages(request)) return true;
  }
  if (most == Collector::LAST_RESORT) handler_bytes = HANDLER_BYTES;
  return false;
}

// Holds the room for a request until its pages are written, or reported to the library as committed.
class Admission : StackObj {
  size_t _cost = 0;

  // The guard waits for threads in JNI critical sections and for the reference handler. If they waited
  // for the guard, that would be a deadlock.
  static bool is_exempt(JavaThread* thread) {
    oop object = thread->threadObj();
    return thread->in_critical() ||
           (object != nullptr && object->klass()->name()->equals("java/lang/ref/Reference$ReferenceHandler"));
  }

 public:
  bool ask(Request request, Collector::Effort most) {
    if (lock == nullptr || !is_init_completed()) return true;
    JavaThread* thread = JavaThread::current();
    if (is_exempt(thread)) return true;
    MutexLocker locker(thread, lock);
    if (!fits_as_it_is(request) && (most == Collector::NONE || !make_room(thread, request, most))) return false;
    _cost = request.cost();
    budget -= _cost;
    handler_bytes -= MIN2(handler_bytes, request.heap_bytes + request.native_bytes);
    Atomic::add(&in_flight, _cost);
    return true;
  }

  HeapWord* promise(HeapWord* start, size_t words) const {
    if (start != nullptr && _cost > 0) oslimits_heap_guard_commit(nullptr, start, words * HeapWordSize);
    return start;
  }

  ~Admission() {
    if (_cost > 0) Atomic::sub(&in_flight, _cost);
  }
};

void HeapGuard::start(MemRegion reserved_heap) {
  // Explicit huge pages and a heap in a file do not get the process killed at the memory limit. Without
  // allocation buffers, compiled code allocates without calling the guard.
  bool is_ordinary = (!UseLargePages || UseTransparentHugePages) && AllocateHeapAt == nullptr && UseTLAB;
  if (!UseHeapGuard || !UseContainerSupport || !is_ordinary) return;
  heap = reserved_heap;
  keeps_room_to_copy = !UseG1GC;
  lock = new Mutex(Mutex::max_nonleaf, "HeapGuard_lock", true, Mutex::_safepoint_check_always);
  guard.size = sizeof guard;
  guard.mode = OSLIMITS_HEAP_GUARD_CONTAINER;
  oslimits_heap_guard_start(&guard);
  handlers_guard = guard;
  oslimits_heap_guard_check(&handlers_guard, SIZE_MAX);
}

// Tells the library that the thread has filled its previous buffer, so that it need not check those pages.
static void replace_tlab(HeapWord* start, size_t words) {
  static THREAD_LOCAL HeapWord *last_start, *last_end;
  static THREAD_LOCAL uint retirements;
  // A buffer that was retired may be partly unwritten, or another thread's by now.
  if (retirements == Collector::retirements() && !is_heap_promised) {
    oslimits_heap_guard_uncommit(last_start, pointer_delta(last_end, last_start, 1));
  }
  last_start = align_down(start, os::vm_page_size());
  last_end = align_up(start + words, os::vm_page_size());
  retirements = Collector::retirements();
}

// The guard does not collect here. A thread that gets no buffer allocates its object through mem_allocate,
// where the guard does.
HeapWord* HeapGuard::allocate_new_tlab(HeapWord* (*allocate)(size_t, size_t, size_t*),
                                       size_t least_words, size_t words, size_t* actual_words) {
  if (lock != nullptr) words = MIN2(words, LARGEST_TLAB / HeapWordSize);
  Admission admission;
  if (words < least_words || !admission.ask({words * HeapWordSize, 0, true}, Collector::NONE)) return nullptr;
  HeapWord* start = allocate(least_words, words, actual_words);
  if (start != nullptr && lock != nullptr) replace_tlab(start, *actual_words);
  return admission.promise(start, *actual_words);
}

HeapWord* HeapGuard::mem_allocate(HeapWord* (*allocate)(size_t, bool*), size_t words, bool* is_past_overhead_limit) {
  size_t bytes = words * HeapWordSize;
  bool is_young = Collector::may_be_young(words), is_large = is_young && bytes > LARGEST_TLAB;
  Admission admission;
  if (!admission.ask({bytes, 0, is_young}, is_large ? Collector::YOUNG : Collector::LAST_RESORT)) {
    // If there is no room to copy a large array, it may still fit in the old generation, where it is not copied.
    if (!is_large || !admission.ask({bytes, 0, false}, Collector::LAST_RESORT)) return nullptr;
    if (HeapWord* start = Collector::allocate_old(words)) return admission.promise(start, words);
  }
  return admission.promise(allocate(words, is_past_overhead_limit), words);
}

// Only direct buffers are guarded, as Java writes all of their bytes at once. Other callers may never write
// most of what they allocate.
void* HeapGuard::allocate_native(JavaThread* thread, size_t bytes) {
  Klass* caller = lock == nullptr ? nullptr : thread->security_get_caller_class(2);
  if (caller == nullptr || !caller->name()->equals("java/nio/DirectByteBuffer")) return os::malloc(bytes, mtOther);
  Admission admission;
  if (!admission.ask({0, bytes, false}, Collector::LAST_RESORT)) return nullptr;
  char* start = static_cast<char*>(os::malloc(bytes, mtOther));
  if (start == nullptr) return nullptr;
  ThreadBlockInVM blocked(thread);
  os::pretouch_memory(start, start + bytes);
  return start;
}

bool HeapGuard::admits_thread() { return Admission().ask({0, THREAD_BYTES, false}, Collector::LAST_RESORT); }

// Writes the top of a new thread's stack now, so that it shows in the usage. The thread's first call would
// write it too, but by then any number of other threads may have been admitted to the same room.
void HeapGuard::write_stack(JavaThread* thread) {
  if (lock == nullptr) return;
  address end = thread->stack_base();
  for (address page = end - StackOverflow::stack_shadow_zone_size(); page < end; page += os::vm_page_size()) {
    Atomic::add(reinterpret_cast<volatile int*>(page), 0);
  }
}

void HeapGuard::before_full_collection() {
  if (spare() == 0) Collector::return_free_pages(heap);
}

bool HeapGuard::admits_copies(HeapWord* start, size_t bytes) {
  if (lock == nullptr || is_heap_promised) return true;
  oslimits_heap_guard_commit(nullptr, start, bytes);
  if (has_room(Collector::need_beside_heap())) return true;
  oslimits_heap_guard_uncommit(start, bytes);
  keeps_room_to_copy = true;
  return false;
}

size_t HeapGuard::spare() {
  if (lock == nullptr || is_heap_promised) return SIZE_MAX;
  return MAX2<int64_t>(oslimits_heap_guard_room() - int64_t(collectors_need()), 0);
}

size_t HeapGuard::useful_growth(size_t wanted) {
  if (lock == nullptr || wanted == 0) return wanted;
  size_t capacity = Universe::heap()->capacity();
  size_t usable = MAX2<size_t>(os_physical_memory(), Universe::heap()->used() + oslimits_memory_headroom());
  return usable > capacity ? MIN2(wanted, usable - capacity) : 0;
}
