# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables; inner shells expand their own
# Change events, through a poll loop in C.

WATCHER=$PWD/target/probes/watcher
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
  expect_change '512 8 nothing' 0
}

expect_writes_to_be_seen() {
  cg_memory pod/app 600
  expect_change '600 8 limits'
  cg_memory pod 400
  expect_change '400 8 limits'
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
  expect_change '48 8 limits'
  cg_run pod/app "$VM" --serve <<<100 || true
  expect_change '48 8 pressure kill'
}
