# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The heap guard's rule: programs that fit are left alone, and those that do not are refused in time.
# guests: 6.12-v2 6.1-v1 6.1-v2

. tests/heap-guard/lib.sh

# In MiB. The suite rule-slow sets another.
LIMIT=${LIMIT:-48}

test_threads_that_take_turns_with_a_buffer_fit() {
  limited "$LIMIT"
  expect_to_fit pool 14 $((LIMIT / 8))
}

test_an_array_that_is_filled_slowly_fits() {
  limited "$LIMIT"
  expect_to_fit array $((LIMIT * 3 / 4))
}

test_the_returned_parts_of_huge_pages_are_room() {
  limited "$LIMIT"
  expect_to_fit holes $((LIMIT * 2 / 3 & ~1))
}

test_a_child_that_grows_holds_up_no_check() {
  limited "$LIMIT"
  expect_to_fit child $((LIMIT / 4))
}

test_pages_that_are_new_given_back_or_only_read() {
  limited "$LIMIT"
  expect_to_outgrow $((LIMIT * 4 / 5)) plain
  # Pages that were given back look free even when they have been written again.
  unless_killed expect_to_outgrow $((LIMIT * 3 / 4)) lazy
  expect_to_outgrow $((LIMIT * 3 / 4)) read $((LIMIT / 2))
}

# Whether the last huge page leaves any room depends on the limit.
test_charges_that_each_take_a_huge_page_are_refused_in_time() {
  local step limit
  limited 48
  for step in {0..11}; do
    limit=$((48 * 1024 + step * 160))K
    cg_write pod memory.limit_in_bytes "$limit" memory.max "$limit"
    expect_held 36 regions 64
  done >/dev/null
  expect_control_killed "$OUTGROWS" regions 64
}

test_swap_is_room() {
  limited $((LIMIT / 2))
  cg_swap pod $((LIMIT / 2)) $((LIMIT / 2))
  add_swap 512
  expect_to_outgrow $((LIMIT * 3 / 4)) plain
}

if [[ $CGROUP == v2 ]]; then
  test_nothing_is_reclaimed_under_its_own_memory_min() {
    limited "$LIMIT"
    echo "${LIMIT}M" >"$(cg_dir memory pod/vm)/memory.min"
    cg_run pod/vm "$LITTER" names "$DISK" 10000
    expect_to_outgrow $((LIMIT * 2 / 3)) plain
  }

  # Seen from its own namespace. The pod's limit is met first, so the container's cache stays,
  # but no file that the container sees says so.
  test_a_guaranteed_pod_under_memory_qos() {
    limited "$LIMIT"
    echo "${LIMIT}M" | tee "$(cg_dir memory pod)"/{memory.min,vm/memory.min,vm/memory.max}
    cg_run pod/sibling dd if=/dev/zero of="/dev/shm/$SUBTREE" bs=1M count=1
    cg_run pod/vm "$LITTER" cache "$DISK" $((LIMIT / 2))
    # shellcheck disable=SC2016,SC2034  # the inner shell expands it, for expect_to_outgrow
    local INSIDE=(unshare -Cm sh -c 'umount /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup; exec "$@"' sh)
    unless_killed expect_to_outgrow $((LIMIT / 4)) plain
    rm "/dev/shm/$SUBTREE"
  }

  test_it_stops_short_of_memory_swap_high() {
    limited 1024
    echo 48M >"$(cg_dir memory pod)/memory.high"
    echo 16M >"$(cg_dir memory pod)/memory.swap.high"
    add_swap 512
    expect_held 48 plain
    expect_control_stalled memory.swap.events "$OUTGROWS" plain
  }
fi
