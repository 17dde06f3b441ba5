# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The heap guard in real cgroups: the cases that are too slow for CI.

. tests/heap-guard/lib.sh

test_lua_recovers_with_tables() { recovers_where_plain_lua_dies 96 tables; }
test_lua_recovers_in_256_mib_of_page_cache() { recovers_in_page_cache 256 strings; }

test_a_siblings_shared_memory_is_no_room() {
  limited 196
  cg_run pod/sibling dd if=/dev/zero of="/dev/shm/$SUBTREE" bs=1M count=100 status=none
  expect_refusal 96 85
  rm "/dev/shm/$SUBTREE"
}

test_many_threads_are_all_refused() {
  limited 96
  expect_refusal 96 85 -t 16
  cg_memory pod 128
  expect_refusal 128 85 -a -t 64 -b 262144
}

# A thread that is held up between its grant and its promise can still let another through, which is rare.
test_threads_ask_for_large_blocks_while_others_write_theirs() {
  limited 96
  for _ in {1..20}; do unless_killed expect_share 96 75 -a -t 64 -b 4194304; done >/dev/null
  expect_control_killed "$GUARD_FILL" -a -t 64 -b 4194304
  expect_between 'the kills in 20 runs' "$(cg_kills pod/vm)" 0 2
}

test_dentries_fill_the_whole_limit() {
  limited 96
  cg_run pod/vm "$LITTER" names "$DISK" 200000
  expect_slab 84
  unless_killed expect_refusal 96 85 -t 8
}

# An RCU grace period then takes 0.6 s. Whether a check falls in one is chance, so there are several runs.
test_dentries_are_room_when_they_are_freed_late() {
  local delay=/sys/module/rcutree/parameters/jiffies_till_first_fqs usual
  usual=$(<"$delay")
  (
    trap 'echo "$usual" >"$delay"' EXIT
    echo 150 >"$delay"
    for _ in 1 2 3 4; do
      with_dentries 96 44
      unless_killed expect_refusal 96 85
    done
  )
}

test_dentries_make_way_for_a_commit() {
  with_dentries 96 60
  unless_killed expect_refusal 96 85 -t 8 -c 64
}

test_very_many_dentries() {
  with_dentries 400 330
  unless_killed expect_refusal 400 90 -t 8
}

test_dentries_are_room_for_locked_memory() {
  with_dentries 96 44
  unless_killed expect_refusal 96 85 -l
}

test_open_sockets() {
  local room
  limited 96
  cg_run pod/sibling "$LITTER" sockets "$DISK" 16000
  expect_slab 30
  room=$(cg_run pod/vm "$OSLIMITS" show --json | jq ".available_memory / $MIB | floor")
  unless_killed expect_refusal "$room" 75
  xargs kill <"$(cg_dir memory pod/sibling)/cgroup.procs"
}

# The journal may hold 16 MiB of their blocks. Under a lower limit, it can kill the program that makes them.
test_60000_new_files_on_a_disk() {
  limited 112
  cg_run pod/vm "$LITTER" files "$DISK" 60000
  expect_slab 40
  unless_killed expect_refusal 112 70
}

test_60000_files_in_memory() {
  limited 160
  cg_run pod/vm "$LITTER" files "/dev/shm/$SUBTREE" 60000
  expect_slab 50
  unless_killed expect_refusal 102 75
  rm -r "/dev/shm/$SUBTREE"
}

# Linux 6.12 sometimes kills while nearly all of the cache is still being written back, far from the reserve.
test_dirty_page_cache() {
  limited 96
  cg_run pod/vm dd if=/dev/zero of="$DISK" bs=1M count=90 status=none
  unless_killed expect_refusal 96 85 -t 4
  rm "$DISK"
}

if [[ $CGROUP == v2 ]]; then
  test_its_own_cache_under_a_memory_min_beyond_reach_is_no_room() {
    limited 128
    echo max >"$(cg_dir memory pod/vm)/memory.min"
    cg_run pod/vm "$LITTER" cache "$DISK" 32
    expect_refusal 96 85
  }

  test_dentries_are_room_under_memory_high() {
    with_dentries 256 30
    echo 64M >"$(cg_dir memory pod)/memory.high"
    expect_share 64 80 -t 8
  }

  test_swap_raises_the_headroom_under_memory_high() {
    limited 96
    echo 32M >"$(cg_dir memory pod)/memory.high"
    add_swap 512
    expect_between 'the headroom in MiB' "$(headroom_mebibytes)" 530 544
    echo 0 >"$(cg_dir memory pod)/memory.swap.max"
    expect_between 'the headroom in MiB' "$(headroom_mebibytes)" 26 32
  }
fi

headroom_mebibytes() { cg_run pod/vm "$OSLIMITS" show --json | jq ".memory_headroom / $MIB | floor"; }
