# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# The parts of an answer, through tests/core/programs/parts.c.
# guests: 6.12-v2 6.1-v1 6.1-v2 6.1-hybrid

PARTS=$PWD/target/tests/core/parts

# ask PART...: sets $reply, once every cached answer has expired.
ask() {
  sleep 0.05
  echo "$*" >&"${SERVER[1]}"
  read -r -t 120 reply <&"${SERVER[0]}"
}

# expect_parts PARTS VALUES
expect_parts() {
  ask "$1"
  expect_equal "$1" "$reply" "$2"
}

test_the_quota_follows_a_resize_and_a_move_whatever_the_mask() {
  cg_create pod/vm other
  cg_quota pod 2500
  start_vm pod/vm taskset -c 0 "$PARTS"
  expect_parts 'cpu_quota host_processor_count host_memory' "2.5 $HOST_CPUS $HOST_MEMORY"
  cg_quota pod/vm 250
  expect_parts cpu_quota 0.25
  move_vm other
  expect_parts cpu_quota inf
}

test_a_sibling_takes_what_is_left_under_a_parents_memory_high() {
  cg_create pod/vm pod/sibling
  cg_memory pod 512
  # v1 has no such limit, and its soft limit is not one.
  cg_write pod memory.soft_limit_in_bytes 200M memory.high 200M
  start_vm pod/vm "$PARTS"
  if [[ $CGROUP != v2 ]]; then
    expect_parts 'memory_throttle_limit memory_throttle_left' 'none none'
    return
  fi
  expect_parts memory_throttle_limit $((200 * MIB))
  trap 'end_jobs; rm /dev/shm/held' EXIT
  cg_run pod/sibling fallocate -l 50M /dev/shm/held
  ask memory_throttle_left
  expect_between 'what is left' "$reply" $((140 * MIB)) $((150 * MIB))
}

test_the_swap_that_is_left_is_the_hosts_or_the_cgroups() {
  cg_create pod/vm
  start_vm pod/vm "$PARTS"
  expect_parts swap_left 0
  add_swap 256
  ask swap_left
  expect_between 'the swap of the host' "$reply" $((250 * MIB)) $((256 * MIB))
  cg_memory pod 64
  cg_swap pod 64 100
  ask swap_left
  expect_between 'the swap of the cgroup' "$reply" $((99 * MIB)) $((100 * MIB))
}
