# shellcheck shell=bash disable=SC2016  # make expands $(TOPDIR)
# The port. $OSLIMITS_ARCHIVE is the sealed static library.

# include HEADER: makes the current file include that header of ours.
# shellcheck disable=SC2154  # find_line sets it
include() { find_line '"precompiled.hpp"' && insert_after "$line" "#include \"oslimits/$1\""; }

remove src/hotspot/os/linux/cgroup{,V1,V2}Subsystem_linux.{c,h}pp src/hotspot/os/linux/osContainer_linux.cpp
add examples/hotspot/os/* include/oslimits.h "$OSLIMITS_ARCHIVE"

in_file make/hotspot/lib/JvmOverrideFiles.gmk
append 'BUILD_LIBJVM_EXTRA_OBJECT_FILES += $(TOPDIR)/src/hotspot/os/linux/oslimits/liboslimits.a'
in_file make/data/hotspot-symbols/symbols-linux
append Java_jdk_internal_platform_OslimitsMetrics_registerNatives

# The three queries.
in_file src/hotspot/os/linux/os_linux.cpp
before '"osContainer_linux.hpp"' '#include "oslimits/oslimitsContainer.hpp"'
replace_body 'julong os::physical_memory(' '  return Oslimits::physical_memory();'
replace_body 'julong os::Linux::available_memory(' '  return Oslimits::available_memory();'
replace_body 'int os::active_processor_count(' '  return Oslimits::processor_count();'

# The test hook of the deleted parser.
in_file src/hotspot/share/prims/whitebox.cpp
change cgroupSubsystem_linux.hpp '#include' '// #include'
replace_body 'bool WhiteBox::validate_cgroup(' '  return false;'

# The Java side, which would read cgroups on its own.
in_file src/java.base/linux/classes/jdk/internal/platform/SystemMetrics.java
replace_body 'Metrics instance(' '        return OslimitsMetrics.create();'
in_file src/jdk.management/unix/classes/com/sun/management/internal/OperatingSystemImpl.java
replace_body 'long getTotalMemorySize(' '        return jdk.internal.platform.OslimitsMetrics.physicalMemory();'
replace_body 'long getFreeMemorySize(' '        return jdk.internal.platform.OslimitsMetrics.availableMemory();'

# The heap guard is asked for each buffer, large object, direct buffer and thread.
in_file src/hotspot/share/gc/shared/collectedHeap.cpp
include oslimitsHeapGuard.hpp
last_in 'CollectedHeap::initialize_reserved_region(' '  HeapGuard::start(_reserved);'
first_in 'CollectedHeap::pre_full_gc_dump(' '  HeapGuard::before_full_collection();'
in_file src/hotspot/share/gc/shared/memAllocator.cpp
include oslimitsHeapGuard.hpp
change 'allocate_new_tlab(' 'Universe::heap()->allocate_new_tlab(' 'HeapGuard::allocate_new_tlab(
    [](auto... arguments) { return Universe::heap()->allocate_new_tlab(arguments...); }, '
change 'heap()->mem_allocate(' 'Universe::heap()->mem_allocate(' 'HeapGuard::mem_allocate(
    [](auto... arguments) { return Universe::heap()->mem_allocate(arguments...); }, '
in_file src/hotspot/share/prims/unsafe.cpp
include oslimitsHeapGuard.hpp
change 'os::malloc(sz, mtOther)' 'os::malloc(sz, mtOther)' 'HeapGuard::allocate_native(thread, sz)'
in_file src/hotspot/share/prims/jvm.cpp
include oslimitsHeapGuard.hpp
before 'JavaThread *native_thread = NULL;' '  if (!HeapGuard::admits_thread()) {
    THROW_MSG(vmSymbols::java_lang_OutOfMemoryError(), os::native_thread_creation_failed_msg());
  }'
before 'Thread::start(native_thread);' '  HeapGuard::write_stack(native_thread);'
in_file src/hotspot/share/runtime/synchronizer.cpp
include oslimitsCollector.hpp
first_in 'intptr_t get_next_hash(' '  Collector::hashed();'

# Report each new mapping, so that it can be kept free of huge pages. Those are the VM's commits, and
# large blocks from malloc, such as a full collection's queues.
in_file src/hotspot/os/linux/os_linux.cpp
before '"osContainer_linux.hpp"' '#include "oslimits/oslimitsCollector.hpp"'
before 'if (UseNUMAInterleaving)' '    Collector::mapped(addr, size);' '::commit_memory_impl(char* addr, size_t size, bool exec)'
in_file src/hotspot/share/runtime/os.cpp
include oslimitsCollector.hpp
change '= ::malloc(outer_size);' ';' '; if (outer_ptr != NULL && outer_size >= 128 * K) Collector::mapped(outer_ptr, outer_size);'

# A collector may use optional memory only if there is room. For Parallel that is its scratch regions.
# For G1 it is the tables of a larger heap, and the free regions that it copies or compacts into.
in_file src/hotspot/share/gc/parallel/psParallelCompact.cpp
include oslimitsHeapGuard.hpp
first_in '::initialize_shadow_regions(' '  size_t allowed = HeapGuard::spare() / ParallelCompactData::RegionSizeBytes;'
before 'push_shadow_region(' '      if (allowed == 0) break;
      allowed--;' '::initialize_shadow_regions('
in_file src/hotspot/share/gc/g1/g1CollectedHeap.cpp
include oslimitsHeapGuard.hpp
before 'if (expand_bytes > 0)' '  expand_bytes = HeapGuard::useful_growth(expand_bytes);' '::expand_heap_after_young_collection('
before 'if (resize_amount == 0)' '  if (should_expand) resize_amount = HeapGuard::useful_growth(resize_amount);'
before 'if (new_alloc_region != NULL)' '  if (new_alloc_region != NULL && !HeapGuard::admits_copies(new_alloc_region->bottom(), HeapRegion::GrainBytes)) {
    _hrm.insert_into_free_list(new_alloc_region);
    return NULL;
  }' '::new_gc_alloc_region('
in_file src/hotspot/share/gc/g1/g1FullGCPrepareTask.cpp
include oslimitsHeapGuard.hpp
before 'G1CalculatePointersClosure::do_heap_region(' 'static bool skips_free_regions;'
first_in 'G1FullGCPrepareTask::G1FullGCPrepareTask(' '  G1CollectedHeap* heap = G1CollectedHeap::heap();
  // At -Xmx, a humongous object needs the free regions side by side.
  skips_free_regions = heap->gc_cause() != GCCause::_g1_compaction_pause && HeapGuard::spare() < heap->used();'
change '    prepare_for_compaction(hr);' prepare 'if (!skips_free_regions || !hr->is_free()) prepare'

# Serial's marking stack would take a word for each element of a linked list. With this edit,
# Serial empties a full stack before it follows more objects, as the other two collectors do.
in_file src/hotspot/share/gc/serial/markSweep.cpp
first_in 'MarkSweep::follow_stack(' '  static Stack<oop, mtGC> later;'
before 'follow_object(obj);' '      if (_marking_stack.size() > TASKQUEUE_SIZE) later.push(obj); else' 'MarkSweep::follow_stack('
before '} while (' '    if (!later.is_empty()) follow_object(later.pop());' 'MarkSweep::follow_stack('
change '} while (!_marking_stack.is_empty()' '(!' '(!later.is_empty() || !'

# Optimized like the loops in common.sh.
in_file make/hotspot/lib/JvmOverrideFiles.gmk
for name in oslimitsCollector heapRegion parMarkBitMap ps{CardTable,CompactionManager,ParallelCompact,PromotionManager,Scavenge}; do
  append "BUILD_LIBJVM_$name.cpp_OPTIMIZATION := HIGHEST_JVM"
done
