// A small VM's operating system layer, in the shape of HotSpot's.

#ifndef VM_OS_HPP
#define VM_OS_HPP

#include <cstdint>

class os {
 public:
  os() = delete;

  // Takes the container options from the VM's command line. Prints why if it returns false.
  static bool init(int argc, const char* const* argv);

  static std::uint64_t physical_memory();
  static std::uint64_t available_memory();
  static int active_processor_count();
};

#endif
