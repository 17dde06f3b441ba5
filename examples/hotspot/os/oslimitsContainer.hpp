// HotSpot's os layer on oslimits: what os:: and the Java natives need beyond OSContainer.

#ifndef OSLIMITS_CONTAINER_HPP
#define OSLIMITS_CONTAINER_HPP

#include "memory/allStatic.hpp"
#include "oslimits/oslimits.h"
#include "utilities/globalDefinitions.hpp"

class Oslimits : AllStatic {
 public:
  // The three queries, with their lines in the log.
  static julong physical_memory();
  static julong available_memory();
  static int processor_count();

  // Reads an oslimits_figure, by default from the cgroup that sets the tightest limit. As in HotSpot,
  // -1 is unlimited and -2 is unsupported.
  static jlong figure(int figure, uint32_t level = OSLIMITS_LEVEL_LIMITING);

  // The text of a call such as oslimits_cpuset_format, for the caller to free; or nullptr.
  template <typename Format>
  static char* text(Format format) {
    char* buffer = nullptr;
    for (size_t size = 256; char* larger = static_cast<char*>(::realloc(buffer, size));) {
      buffer = larger;
      oslimits_status status = format(buffer, size, &size);
      if (status == OSLIMITS_OK) return buffer;
      if (status != OSLIMITS_ERROR_BUFFER_TOO_SMALL) break;
    }
    ::free(buffer);
    return nullptr;
  }

  // An oslimits_cpuset, as text() gives it.
  static char* cpuset(int list);
};

#endif
