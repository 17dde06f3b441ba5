# shellcheck shell=bash
# The edits that the port and its baseline share. Every file includes the headers that are edited here.
# If the two builds differed in them, going from one to the other would recompile all of HotSpot.

in_file src/hotspot/os/linux/globals_linux.hpp
# shellcheck disable=SC1003  # the line ends in a backslash
before ' UseContainerSupport,' \
  '  product(bool, UseHeapGuard, true, "Commit no heap that the container has no room for") \'

# C2 is left out to shorten the build. Without it HotSpot would size itself for a desktop of 1 GiB.
in_file src/hotspot/cpu/x86/c1_globals_x86.hpp
change NeverActAsServerClassMachine, true false
change MaxRAM, 1ULL 128ULL
in_file src/hotspot/share/compiler/compilerDefinitions.cpp
change 'else if (!has_c2()' '!has_c2()' false

# These files are optimized even if the rest is not: the collectors' inner loops, and the container
# code of both builds, so that the benchmark compares them fairly.
in_file make/hotspot/lib/JvmOverrideFiles.gmk
for name in {os,osContainer,cgroup{,V1,V2}Subsystem}_linux oslimits{Container,HeapGuard,Metrics} \
  g1FullGC{Adjust,Compact,Mark,Prepare}Task g1FullGC{CompactionPoint,Marker,OopClosures} \
  g1{BlockOffsetTable,ConcurrentMark,EvacFailure,ParScanThreadState,RemSet} \
  bitMap blockOffsetTable cardTableRS defNewGeneration markSweep memAllocator space; do
  append "BUILD_LIBJVM_$name.cpp_OPTIMIZATION := HIGHEST_JVM"
done
