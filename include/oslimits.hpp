// oslimits for C++11: thin wrappers over oslimits.h, which documents each call.
// They need neither exceptions nor the C++ runtime.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OSLIMITS_HPP
#define OSLIMITS_HPP

#include "oslimits.h"

namespace oslimits {

inline uint64_t physical_memory() noexcept { return os_physical_memory(); }
inline uint64_t available_memory() noexcept { return os_available_memory(); }
inline uint64_t available_memory_with_cache() noexcept {
  return oslimits_available_memory_with_cache();
}
inline int active_processor_count() noexcept { return os_active_processor_count(); }
inline uint64_t memory_headroom() noexcept { return oslimits_memory_headroom(); }
inline void refresh() noexcept { oslimits_refresh(); }
inline bool keep_descriptors() noexcept { return oslimits_descriptors_keep() == OSLIMITS_OK; }
inline void release_descriptors() noexcept { oslimits_descriptors_release(); }

// Reads one figure. Also returns OSLIMITS_UNSUPPORTED if this release does not know the figure.
inline int64_t figure(oslimits_figure which, uint32_t level = OSLIMITS_LEVEL_LIMITING) noexcept {
  int64_t value = OSLIMITS_UNSUPPORTED;
  oslimits_figure_read(which, level, &value);
  return value;
}

// Returns a struct of the C API, zeroed and with its size set.
template <typename Struct>
Struct sized() noexcept {
  Struct value = Struct();
  value.size = sizeof value;
  return value;
}

namespace detail {

// Keeps the message of the last call.
class Fallible {
 public:
  // Why the last call returned false.
  const char* error() const noexcept {
    return status_ == OSLIMITS_ERROR_BAD_OPTION ? message_ : oslimits_status_message(status_);
  }

 protected:
  bool record(oslimits_status status) noexcept {
    status_ = status;
    return status == OSLIMITS_OK;
  }

  oslimits_status status_ = OSLIMITS_OK;
  char message_[256] = {};
};

}  // namespace detail

// Parses and applies overrides. When a call returns false, error() says why.
class Options : public detail::Fallible {
 public:
  oslimits_options values = sized<oslimits_options>();

  bool parse(const char* text) noexcept {
    return record(oslimits_options_parse(&values, text, message_, sizeof message_));
  }

  bool parse(int argc, const char* const* argv) noexcept {
    return record(oslimits_options_parse_arguments(&values, argc, argv, message_, sizeof message_));
  }

  bool parse_with_java_variables(int argc, const char* const* argv) noexcept {
    return record(
        oslimits_options_parse_with_java_variables(&values, argc, argv, message_, sizeof message_));
  }

  bool apply() noexcept { return record(oslimits_options_apply(&values)); }
  static void reset() noexcept { oslimits_options_reset(); }
};

// Fill `request`, call make() and read `plan`. When make() returns false, error() says why.
class Planner : public detail::Fallible {
 public:
  oslimits_plan_request request = sized<oslimits_plan_request>();
  oslimits_plan plan = sized<oslimits_plan>();

  bool make() noexcept {
    return record(oslimits_plan_make(&plan, &request, message_, sizeof message_));
  }
};

// Fill `values`, call start() after boot, and charge() each allocation.
class HeapGuard {
 public:
  oslimits_heap_guard values = sized<oslimits_heap_guard>();

  oslimits_status start() noexcept { return oslimits_heap_guard_start(&values); }
  bool charge(size_t bytes) noexcept { return oslimits_heap_guard_charge(&values, bytes); }
  bool add_block(void* address, size_t bytes) noexcept {
    return oslimits_heap_guard_add_block(&values, address, bytes);
  }
  void* resize_block(void* address, size_t old_bytes, size_t bytes, void* (*resize)(void*, size_t)) noexcept {
    return oslimits_heap_guard_resize_block(&values, address, old_bytes, bytes, resize);
  }
  void collect_if_due(void (*collector)(void*)) noexcept {
    if (values.may_be_due) oslimits_heap_guard_collect_if_due(&values, collector);
  }
  size_t collect_after() noexcept { return oslimits_heap_guard_collect_after(&values); }
  bool commit(const void* address, size_t bytes) noexcept {
    return oslimits_heap_guard_commit(&values, address, bytes);
  }
  size_t release() noexcept { return oslimits_heap_guard_release(&values); }
};

inline oslimits_snapshot snapshot() noexcept {
  oslimits_snapshot taken = sized<oslimits_snapshot>();
  oslimits_snapshot_take(&taken);
  return taken;
}

// Watches for changes until the object is destroyed. Poll descriptor(), which is -1 if the handle
// could not be opened.
class Events {
 public:
  explicit Events(uint32_t interval_millis = 0) noexcept {
    if (oslimits_events_open(&handle_, interval_millis) != OSLIMITS_OK) handle_.descriptor = -1;
  }
  ~Events() { oslimits_events_close(&handle_); }
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;

  int descriptor() const noexcept { return handle_.descriptor; }

  // Returns the oslimits_change bits for what has changed since the last call.
  uint32_t read() noexcept {
    uint32_t changes = 0;
    oslimits_events_read(&handle_, &changes);
    return changes;
  }

 private:
  oslimits_events handle_ = sized<oslimits_events>();
};

}  // namespace oslimits

#endif  // OSLIMITS_HPP
