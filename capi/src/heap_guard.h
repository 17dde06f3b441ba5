/**
 * The fast path of oslimits_heap_guard_charge(), for an allocator that keeps its slow path out of
 * line. Returns true if the guard's budget covers `bytes`. If it returns false, call
 * oslimits_heap_guard_check() to decide. `guard` must not be NULL.
 */
static __inline bool oslimits_heap_guard_try_charge(oslimits_heap_guard *guard, size_t bytes) {
  /* In this form the subtraction's borrow is the comparison. */
  size_t before = guard->budget;
  guard->budget = before - bytes;
  if (guard->budget <= before) return true;
  guard->budget = 0;
  return false;
}

/**
 * Charges an allocation of about `bytes`, before it is made. Returns false if it does not fit
 * even after collecting; the VM should then throw its own error. `guard` must not be NULL.
 *
 * The library also exports this function and oslimits_heap_guard_try_charge(), for dlsym().
 */
static __inline bool oslimits_heap_guard_charge(oslimits_heap_guard *guard, size_t bytes) {
  return oslimits_heap_guard_try_charge(guard, bytes) || oslimits_heap_guard_check(guard, bytes);
}
