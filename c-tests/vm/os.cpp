#include "os.hpp"

#include <cstdio>
#include <oslimits.hpp>

bool os::init(int argc, const char* const* argv) {
  oslimits::Options options;
  if (options.parse(argc, argv) && options.apply()) return true;
  std::fprintf(stderr, "vm: %s\n", options.error());
  return false;
}

// In place of sysconf(_SC_PHYS_PAGES) times the page size.
std::uint64_t os::physical_memory() { return os_physical_memory(); }

// In place of sysconf(_SC_AVPHYS_PAGES) times the page size.
std::uint64_t os::available_memory() { return os_available_memory(); }

// In place of sysconf(_SC_NPROCESSORS_ONLN).
int os::active_processor_count() { return os_active_processor_count(); }
