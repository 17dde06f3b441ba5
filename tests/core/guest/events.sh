# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables; inner shells expand their own
# Change events, through a poll loop in C.
# guests: 6.12-v2 6.1-v1 6.1-v2 6.1-hybrid

WATCHER=$PWD/target/tests/core/watcher
# So long that only the kernel can end a wait.
NO_TICK=3600000

# expect_change TEXT [PATIENCE]: the physical memory in MiB, the count, and what changed.
expect_change() {
  local bytes rest
  echo "${2:-20000}" >&"${SERVER[1]}"
  read -r -t 120 bytes rest <&"${SERVER[0]}"
  expect_equal 'the change' "$((bytes / MIB)) $rest" "$1"
}

# start_watcher INTERVAL [WRAPPER...]
start_watcher() {
  cg_create pod/app
  cg_memory pod/app 512
  start_vm pod/app "${@:2}" "$WATCHER" "$1"
  expect_change "512 $HOST_CPUS nothing" 0
}

expect_writes_to_be_seen() {
  cg_memory pod/app 600
  expect_change "600 $HOST_CPUS limits"
  cg_memory pod 400
  expect_change "400 $HOST_CPUS limits"
  cg_quota pod 3000
  expect_change '400 3 limits count'
  cg_quota pod/app 1500
  expect_change '400 2 limits count'
  cg_cpuset pod/app 3
  expect_change '400 1 count'
}

test_a_write_at_the_leaf_or_a_parent_wakes_at_once() {
  start_watcher $NO_TICK
  expect_writes_to_be_seen
}

test_on_a_read_only_mount() {
  start_watcher $NO_TICK unshare -m sh -c \
    'for mount in $(findmnt -lno TARGET -t cgroup,cgroup2); do mount -o remount,bind,ro "$mount"; done; exec "$@"' -
  expect_writes_to_be_seen
}

test_with_inotify_exhausted() {
  start_watcher 200 unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_inotify_instances && exec "$@"' -
  expect_writes_to_be_seen
  expect_equal 'inotify descriptors' "$(find "/proc/$VM_PID/fd" -lname '*inotify' | wc -l)" 0
}

test_a_move_is_found_by_the_next_tick() {
  start_watcher 200
  cg_create other
  cg_memory other 300
  cg_quota other 1000
  cg_move other "$VM_PID"
  expect_change '300 1 limits count cgroup'
  cg_memory other 350
  expect_change '350 1 limits'
}

test_an_oom_kill_is_reported() {
  start_watcher 200
  cg_memory pod/app 48
  expect_change "48 $HOST_CPUS limits"
  cg_run pod/app "$VM" --serve <<<100 || true
  expect_change "48 $HOST_CPUS pressure kill"
}

test_a_cpuset_is_watched_in_a_cgroup_that_was_made_again() {
  start_watcher $NO_TICK
  cg_create other
  cg_move other "$VM_PID"
  cg_remove pod/app
  cg_create pod/app
  cg_move pod/app "$VM_PID"
  # Longer than a directory is taken to stay the same.
  sleep 1.1
  cg_memory pod 400
  expect_change "400 $HOST_CPUS limits cgroup"
  cg_cpuset pod/app 1
  expect_change '400 1 count'
}

test_a_looser_quota_above_is_a_change_too() {
  start_watcher $NO_TICK
  cg_quota pod/app 1000
  expect_change '512 1 limits count'
  cg_quota pod 3000
  expect_change '512 1 limits'
}

if [[ $CGROUP != v2 ]]; then
  # As on kernels from 6.15, which a file in the counter's place stands for.
  test_pressure_where_memsw_failcnt_stays_0() {
    local directory
    directory=$(cg_dir memory pod/app)
    echo 0 >/run/zero
    start_watcher 1000 unshare -m sh -c 'mount --bind /run/zero "$0" && exec "$@"' "$directory/memory.memsw.failcnt"
    cg_memory pod/app 32
    expect_change "32 $HOST_CPUS limits"
    echo 32M >"$directory/memory.memsw.limit_in_bytes"
    cg_run pod/app target/tests/support/litter cache "/run/disk/$SUBTREE-0" 8
    sleep 1
    expect_change "32 $HOST_CPUS nothing" 0
    for round in 1 2; do
      cg_run pod/app target/tests/support/litter cache "/run/disk/$SUBTREE-$round" 48
      expect_change "32 $HOST_CPUS pressure"
    done
    expect_equal 'the hits of the memory limit alone' "$(<"$directory/memory.failcnt")" 0
  }
fi

if [[ $CGROUP == v2 ]]; then
  test_a_cpuset_is_watched_once_its_controller_is_enabled() {
    cg_create pod/app
    cg_memory pod 512
    echo -cpuset >"$(cg_dir all pod)/cgroup.subtree_control"
    start_vm pod/app "$WATCHER" $NO_TICK
    expect_change "512 $HOST_CPUS nothing" 0
    echo +cpuset >"$(cg_dir all pod)/cgroup.subtree_control"
    expect_change "512 $HOST_CPUS nothing" 100
    cg_cpuset pod/app 1
    expect_change '512 1 count'
  }

  test_a_kill_under_a_parents_limit_with_memory_localevents() {
    trap 'end_jobs; mount --options-mode ignore -o remount,rw /sys/fs/cgroup' EXIT
    mount -o remount,memory_localevents /sys/fs/cgroup
    start_watcher $NO_TICK
    cg_memory pod 48
    expect_change "48 $HOST_CPUS limits"
    cg_run pod/app "$VM" --serve <<<100 || true
    expect_contains "the parent's events" "$(<"$(cg_dir all pod)/memory.events")" 'oom_kill 0'
    expect_change "48 $HOST_CPUS pressure kill"
  }

  # overflow NAME: passes 16 MiB of page cache through a memory.high of 8.
  overflow() {
    echo 8M >"$(cg_dir all "$1")/memory.high"
    cg_run "$1" target/tests/support/litter cache "/run/disk/$SUBTREE" 16
  }

  test_memory_high_wakes_at_once() {
    start_watcher $NO_TICK
    overflow pod/app
    expect_change "512 $HOST_CPUS pressure throttled"
  }

  # The trigger is another cgroup's, so that nothing else tells of its stalls.
  test_the_trigger_that_a_service_manager_names_wakes_it() {
    cg_create other
    start_watcher $NO_TICK env "MEMORY_PRESSURE_WATCH=$(cg_dir all other)/memory.pressure" \
      "MEMORY_PRESSURE_WRITE=$(printf 'some 1000 2000000\0' | base64)"
    while overflow other; do sleep 0.5; done &
    expect_change "512 $HOST_CPUS pressure" 100000
  }
fi
