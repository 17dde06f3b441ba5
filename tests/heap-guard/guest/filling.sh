# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The heap guard in real cgroups.
# guests: 6.12-v2 6.1-v1 6.1-v2

. tests/heap-guard/lib.sh

test_lua_recovers_where_plain_lua_dies() { recovers_where_plain_lua_dies 96 strings; }

test_busy_idle_and_abandoned_guards_are_all_refused() {
  limited 64
  expect_refusal 64 80 -t 64 -i 256 -x 50
}

test_threads_that_share_a_guard_touch_their_buffers_later() {
  limited 64
  without_huge_pages expect_refusal 64 80 -a -t 64 -s -b 2097152
  # A block's huge pages can reach into neighbours that no guard has admitted.
  unless_killed expect_refusal 64 80 -a -t 64 -s -b 2097152
}

test_forked_children_fill_it_together() {
  limited 96
  expect_refusal 96 85 -t 8 -f 3
  # No process sees the blocks that another has yet to write.
  unless_killed expect_refusal 96 80 -a -t 32 -f 3 -b 1048576
}

test_lua_finishes_with_garbage_beside_a_heap_that_fits() {
  local script=$DISK.lua
  limited 48
  echo 'local kept = {} for i = 1, 200 do kept[i % 12] = ("x"):rep(1 << 10):rep(1 << 10) end print(#kept)' >"$script"
  expect_equal "plain Lua's output" "$(cg_run pod/vm lua5.4 "$script")" 11
  expect_equal 'the output' "$(cg_run pod/vm "$LUA_VM" "$script")" 11
}

test_committed_memory_can_be_touched_last() {
  limited 96
  expect_refusal 96 85 -t 4 -c 64
}

test_without_descriptors() {
  limited 64
  expect_refusal 64 80 -n
}

test_dentries_are_room() {
  with_dentries 96 44
  unless_killed expect_refusal 96 85
}

# With so few to reclaim, Linux 6.12 gives up and kills before it has freed them.
test_threads_meet_a_limit_that_a_few_dentries_share() {
  with_dentries 48 20
  unless_killed expect_refusal 48 75 -t 8 -b 4096
}

if [[ $CGROUP == v2 ]]; then
  test_it_stops_short_of_memory_high() {
    limited 128
    echo 64M >"$(cg_dir memory pod)/memory.high"
    expect_share 64 80
    expect_control_stalled memory.events "$GUARD_FILL"
  }

  test_a_siblings_cache_under_memory_min_is_no_room() {
    limited 160
    echo 64M >"$(cg_dir memory pod/sibling)/memory.min"
    cg_run pod/sibling "$LITTER" cache "$DISK" 90
    cg_exec pod/sibling sleep 600 &
    expect_refusal 96 85
  }
fi
