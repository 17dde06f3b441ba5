/**
 * The usual path of oslimits_heap_guard_charge(), for an allocator that keeps the rest out of line.
 * After false, oslimits_heap_guard_check() must decide.
 * `guard` must not be NULL.
 */
static inline bool oslimits_heap_guard_try_charge(oslimits_heap_guard *guard, size_t bytes) {
  /* In this form the subtraction's borrow is the comparison. */
  size_t before = guard->budget;
  guard->budget = before - bytes;
  if (guard->budget <= before) return true;
  guard->budget = 0;
  return false;
}

/**
 * Charges an allocation of about `bytes`, before it is made. Returns false if there is no room for
 * it even after collecting, and the VM should throw its own error. `guard` must not be NULL.
 */
static inline bool oslimits_heap_guard_charge(oslimits_heap_guard *guard, size_t bytes) {
  return oslimits_heap_guard_try_charge(guard, bytes) || oslimits_heap_guard_check(guard, bytes);
}
