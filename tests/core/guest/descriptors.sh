# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# What kept descriptors make possible, and what could go wrong only with them.
# guests: 6.12-v2 6.1-v1 6.1-v2 6.1-hybrid

# shellcheck source=tests/core/driver.sh
. tests/core/driver.sh
export KEEP_DESCRIPTORS=1

# fork_and_move ORDER MOVE
fork_and_move() {
  local child
  settle
  expect_after "$1" 512 2
  read -r child <"/proc/$VM_PID/task/$VM_PID/children" || true
  $2 second "$child"
  expect_after query 300 "$HOST_CPUS"
  cg_memory second 400
  expect_after query 400 "$HOST_CPUS"
  kill -KILL "$child"
}

test_a_forked_child_gets_its_own_answers() {
  start_driver
  fork_and_move fork cg_move
}

test_so_does_a_child_with_its_parents_pid_in_a_new_namespace() {
  start_driver unshare --pid --fork --kill-child
  read -r VM_PID <"/proc/$VM_PID/task/$VM_PID/children" || true
  fork_and_move 'fork new-namespace' move_vm
}

test_a_resize_and_a_move_are_followed_with_no_descriptor_left() {
  start_driver
  expect_after no-descriptors 512 2
  cg_memory first 256 && cg_quota first 1000
  expect_after query 256 1
  move_vm second
  expect_after query 300 "$HOST_CPUS"
  cg_quota second 1000
  expect_after query 300 1
}

test_a_resize_is_followed_in_a_chroot() {
  start_driver
  mkdir -p /run/jail
  expect_after 'chroot /run/jail' 512 2
  cg_memory first 256 && cg_quota first 1000
  expect_after refresh 256 1
  cg_memory first 700
  expect_after query 700 1
}

test_a_cgroup_is_made_again_between_two_queries() {
  start_driver
  local before=("/proc/$VM_PID/fd/"*) after
  for limit in 200 210 220; do
    cg_move second "$VM_PID"
    cg_remove first
    cg_create first
    cg_memory first $limit
    cg_move first "$VM_PID"
    expect_after query $limit "$HOST_CPUS"
  done
  after=("/proc/$VM_PID/fd/"*)
  expect_equal 'the number of descriptors' ${#after[@]} ${#before[@]}
}

if [[ $CGROUP == v2 ]]; then
  test_a_limit_file_that_appears_later_is_read() {
    cg_create pod
    mkdir "$(cg_dir memory pod/late)"
    start_vm pod/late "$DRIVER"
    expect_after query $((HOST_MEMORY / MIB)) "$HOST_CPUS"
    for limit in 128 192; do
      echo '+cpu +memory' >"$(cg_dir memory pod)/cgroup.subtree_control"
      cg_memory pod/late $limit && cg_quota pod/late 1000
      expect_after query $limit 1
      echo '-cpu -memory' >"$(cg_dir memory pod)/cgroup.subtree_control"
    done
  }
fi
