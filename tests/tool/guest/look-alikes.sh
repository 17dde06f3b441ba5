# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables; inner shells expand their own
# As in the suite 'explain', for troubles whose figures look like those of another.
# guests: 6.12-v2 6.1-v1 6.1-v2

# shellcheck source=tests/tool/explain.sh
. tests/tool/explain.sh

SPIN='while :; do :; done'
TAKE_32_MIB=(dd if=/dev/zero of=/dev/null bs=32M count=1 status=none)

# expect_replay_agrees TARGET...: a capture gives the warning that await_first has found.
expect_replay_agrees() {
  "$OSLIMITS" capture "$@" >"/run/$SUBTREE.case"
  expect_equal 'the first warning of a replay' \
    "$("$OSLIMITS" --replay "/run/$SUBTREE.case" explain --json | jq -r '.warnings[0].name')" "${FIRST_WARNING%%@*}"
}

test_files_that_the_last_container_left() {
  local pod=kubepods/pod1 file=/dev/shm/$SUBTREE name
  cg_create $pod/old $pod/new
  # With room for a second container, so that only the live cgroups tell that there is none.
  cg_memory $pod 80
  for name in old new; do cg_memory $pod/$name 72; done
  cg_run $pod/old fallocate --length 60M "$file"
  cg_remove $pod/old
  cg_exec $pod/new sleep 1000 &
  expect_killed $pod/new "${TAKE_32_MIB[@]}"
  await_first files_left_in_memory@pod1 --pid $!
  expect_advice 'Delete them'
  expect_replay_agrees --pid $!
  rm "$file"
  cg_run $pod/new "${TAKE_32_MIB[@]}"
  # The kill stays on record.
  await_first oom_kill@new --pid $!
}

test_a_full_dev_shm() {
  local status=0 write='import mmap, sys
with open("/dev/shm/batch", "w+b") as file:
    file.truncate(12 << 20)
    mmap.mmap(file.fileno(), 0)[::4096] = bytes(3072)'
  cg_create app
  cg_memory app 256
  start_vm app unshare --mount sh -c 'mount -t tmpfs -o size=8m shm /dev/shm && exec "$0" --serve' "$VM"
  ask_vm
  in_app() { cg_run app nsenter --mount --target "$VM_PID" "$@"; }
  await_first '' --pid "$VM_PID"
  in_app /usr/bin/python3 -Sc "$write" || status=$?
  expect_equal 'the signal' "$(kill -l $status)" BUS
  await_first dev_shm_full@ --cgroup "/$SUBTREE/app"
  await_first dev_shm_full@ --pid "$VM_PID"
  expect_advice '/dev/shm is full at its size of 8 MiB'
  expect_replay_agrees --pid "$VM_PID"
  in_app mount -o remount,size=32m /dev/shm
  in_app /usr/bin/python3 -Sc "$write"
  await_first '' --pid "$VM_PID"
}

test_a_users_limit_on_processes() {
  local as_user=(setpriv --reuid 54321 --regid 54321 --clear-groups)
  cg_create app other
  cg_exec other "${as_user[@]}" sleep 1000 &
  cg_exec app prlimit --nproc=2 sleep 1000 &
  local of_root=$!
  cg_exec app prlimit --nproc=2 "${as_user[@]}" sleep 1000 &
  await_first process_limit@ --pid $!
  expect_advice 'has 2 of the 2'
  expect_replay_agrees --pid $!
  await_first '' --pid $of_root
  if prlimit --nproc=2 "${as_user[@]}" sh -c '/bin/true; /bin/true'; then fail 'the limit does not bind'; fi
  prlimit --nproc=4 "${as_user[@]}" sh -c '/bin/true; /bin/true'
}

if [[ $CGROUP == v2 ]]; then
  test_one_shortage_that_kills_the_whole_group() {
    local group
    cg_create app
    cg_memory app 24
    for group in 1 0; do
      echo $group >"$(cg_dir memory app)/memory.oom.group"
      start_vm app
      ask_vm
      expect_killed app "${TAKE_32_MIB[@]}"
      ((group == 1)) || break
      if wait "$VM_PID"; then fail 'the bystander was not killed'; fi
      await_first oom_kill@app --cgroup "/$SUBTREE/app"
      expect_advice 'the limit ran out 1 time'
      expect_advice 'turn memory.oom.group off'
    done
    ask_vm
    cg_memory app 64
    cg_run app "${TAKE_32_MIB[@]}"
  }

  # set_partition KIND CPUS
  set_partition() {
    local file
    file=$(cg_dir cpuset .)/cpuset.cpus.partition
    echo member >"$file"
    cg_cpuset . "$2"
    echo "$1" >"$file"
    expect_equal 'the partition' "$(<"$file")" "$1"
  }

  test_isolated_cpus() {
    local first=$((HOST_CPUS - 2)) ids
    cg_create app
    # A cgroup that keeps these CPUs would make a later partition of them invalid.
    trap 'end_jobs; echo 1 >"$(cg_dir cpu app)/cgroup.kill"; set_partition member 0' EXIT
    set_partition isolated "$first-$((first + 1))"
    cg_exec app sh -c "($SPIN) & $SPIN" &
    await_first isolated_cpus@ --pid $!
    expect_advice 'all 2 of its CPUs are isolated'
    mapfile -t ids <"$(cg_dir cpu app)/cgroup.procs"
    taskset -cp "$first" "${ids[0]}" && taskset -cp "$((first + 1))" "${ids[1]}"
    await_first '' --cgroup "/$SUBTREE/app"
  }
fi

# Only this kernel has cpu.stat.local.
if [[ $KERNEL == 6.12 ]]; then
  test_a_quota_that_a_namespace_hides() {
    local tool=$OSLIMITS
    # shellcheck disable=SC2317  # await_first calls it
    inside() { cg_run task/app "${IN_NAMESPACE[@]}" "$tool" "$@"; }
    local OSLIMITS=inside
    cg_create task/app
    cg_quota task 500
    cg_exec task/app sh -c "$SPIN" &
    await_first hidden_cpu_quota@cgroup
    expect_advice 'Raise that CPU limit'
    cg_quota task 4000
    await_first ''
    expect_contains 'the explanation' "$(inside explain)" "by a hidden ancestor's quota, but is not now"
    # A container's own quota shows in the same file.
    cg_quota task/app 500
    await_first cpu_throttled@cgroup
    expect_equal 'the warnings' "$(inside explain --json | jq -c '[.warnings[].name | select(test("hidden"))]')" '[]'
  }

  # QEMU's emulation steals no time, so a file stands in for the kernel's.
  test_time_that_is_stolen_only_now() {
    local tool=$OSLIMITS stat=/run/$SUBTREE.stat
    # shellcheck disable=SC2317  # await_first calls it
    inside() { unshare --mount sh -c 'mount --bind "$0" /proc/stat && exec "$@"' "$stat" "$tool" "$@"; }
    count() {
      local ticks
      for ((ticks = 1000; ; ticks += 10)); do
        printf 'cpu0 %d 0 0 9000000 0 0 0 %d\nprocs_running 2\n' $ticks $((ticks * $1)) 1<>"$stat"
        sleep 0.1
      done
    }
    local OSLIMITS=inside
    : >"$stat"
    count 3 &
    await_first cpu_steal@
    expect_advice 'withheld 75% of the time of its CPUs in a sample'
    kill $!
    await_first ''
  }
fi
