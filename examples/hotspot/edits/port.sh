# shellcheck shell=bash disable=SC2016  # make expands $(TOPDIR)
# The port. $OSLIMITS_ARCHIVE is the sealed static library.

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

# The heap guard learns what is committed, and when to look at the room again.
in_file src/hotspot/os/linux/os_linux.cpp
before '"osContainer_linux.hpp"' '#include "oslimits/oslimitsHeapGuard.hpp"'
first_in 'os::Linux::commit_memory_impl(char* addr, size_t size, bool' '  HeapGuard::committed(addr, size);'
first_in 'bool os::pd_uncommit_memory(' '  HeapGuard::uncommitted(addr, size);'
in_file src/hotspot/share/gc/shared/collectedHeap.cpp
include oslimitsHeapGuard.hpp
last_in 'CollectedHeap::initialize_reserved_region(' '  HeapGuard::watch(_reserved);'
in_file src/hotspot/share/gc/shared/memAllocator.cpp
include oslimitsHeapGuard.hpp
before 'allocate_new_tlab(' '  HeapGuard::allocating(new_tlab_size);' '::allocate_inside_tlab_slow('
first_in '::allocate_outside_tlab(' '  HeapGuard::allocating(_word_size);'

# Serial grows within the room, and shrinks to it after a full collection.
in_file src/hotspot/share/gc/shared/cardGeneration.cpp
include oslimitsHeapGuard.hpp
first_in 'CardGeneration::grow_by(' '  if (bytes > 0 && (bytes = HeapGuard::growth(bytes)) == 0) return false;'
in_file src/hotspot/share/gc/serial/tenuredGeneration.cpp
include oslimitsHeapGuard.hpp
last_in 'TenuredGeneration::compute_new_size(' '  shrink(HeapGuard::excess(free()));'
replace_body 'TenuredGeneration::contiguous_available(' \
  '  return free() + HeapGuard::possible_growth(_virtual_space.uncommitted_size());'
in_file src/hotspot/share/gc/serial/defNewGeneration.cpp
include oslimitsHeapGuard.hpp
before 'bool changed' '  desired_new_size = HeapGuard::young_size(new_size_before, desired_new_size);' \
  'DefNewGeneration::compute_new_size('

# So does G1.
in_file src/hotspot/share/gc/g1/heapRegionManager.cpp
include oslimitsHeapGuard.hpp
first_in 'HeapRegionManager::expand_by(' '  if ((num_regions = HeapGuard::regions(num_regions)) == 0) return 0;'
first_in 'HeapRegionManager::expand_on_preferred_node(' '  if (HeapGuard::regions(1) == 0) return 0;'
before 'expand_exact(' '  uint missing = 0;
  for (uint i = 0; i < num_regions; i++) missing += !is_available(candidate + i);
  if (HeapGuard::regions(missing) < missing) return NULL;' '::allocate_humongous_allow_expand('
in_file src/hotspot/share/gc/g1/g1CollectedHeap.cpp
include oslimitsHeapGuard.hpp
first_in 'G1CollectedHeap::resize_heap_if_necessary(' \
  '  if (size_t excess = HeapGuard::excess(unused_committed_regions_in_bytes())) {
    shrink(excess);
    uncommit_regions(UINT_MAX);
    return;
  }'
