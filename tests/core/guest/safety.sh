# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# What only root, or only a real kernel, can do to a process.
# guests: 6.12-v2 6.1-v1 6.1-v2 6.1-hybrid

# shellcheck source=tests/core/driver.sh
. tests/core/driver.sh

test_after_the_main_thread_has_exited() {
  start_driver
  expect_after exit-main 512 2
  until grep -q '^State:.Z' "/proc/$VM_PID/status"; do sleep 0.05; done
  settle
  cg_memory first 1024 && cg_quota first 5000
  expect_after query 1024 5
  cg_cpuset first 0-3
  expect_after query 1024 4
  cg_cpuset second 1-6
  move_vm second
  expect_after query 300 6
}

test_a_cgroup_that_is_removed_and_made_again() {
  start_driver
  settle
  cg_move second "$VM_PID"
  cg_remove first
  expect_after query 300 "$HOST_CPUS"
  cg_create first
  cg_memory first 200
  cg_move first "$VM_PID"
  expect_after query 200 "$HOST_CPUS"
}

test_a_move_and_a_removal_in_the_middle_of_a_query() {
  local step controller change
  start_driver
  for step in 0 1 2; do
    cg_create "old$step"
    cg_memory "old$step" 300
    move_vm "old$step"
    expect_after query 300 "$HOST_CPUS"
    change=true
    for controller in "${CONTROLLERS[@]}"; do
      # The shell that runs this is in the old cgroup too.
      change+="; for pid in $VM_PID 0; do echo \$pid >$(cg_dir "$controller" second)/cgroup.procs; done"
    done
    expect_after "upon $step $change; rmdir $(cg_dir memory "old$step")" 300 "$HOST_CPUS"
    [[ ! -d $(cg_dir memory "old$step") ]] || fail 'the cgroup is still there'
  done
}

test_a_chroot_away_from_proc_and_back() {
  unset KEEP_DESCRIPTORS
  start_driver
  mkdir -p /run/jail
  expect_after 'chdir /' 512 2
  expect_after 'chroot /run/jail' $((HOST_MEMORY / MIB)) "$HOST_CPUS"
  expect_after 'chroot .' 512 2
}

test_a_set_uid_program_ignores_the_variables() {
  mkdir -p /run/fake/proc && echo 'MemTotal: 1024 kB' >/run/fake/proc/meminfo
  install -o nobody -m 755 "$DRIVER" /run/plain
  install -o nobody -m 4755 "$DRIVER" /run/set-uid
  export OSLIMITS_ROOT=/run/fake OSLIMITS_ACTIVE_PROCESSOR_COUNT=3
  expect_equal 'a plain program' "$(/run/plain <<<query | cut -d' ' -f1,3)" "$MIB 3"
  export OSLIMITS_MEMORY_LIMIT=1m OSLIMITS_OPTIONS=-Xlog:os+container
  expect_equal 'a set-uid one' "$(/run/set-uid <<<query 2>&1 | cut -d' ' -f1,3)" "$HOST_MEMORY $HOST_CPUS"
}
