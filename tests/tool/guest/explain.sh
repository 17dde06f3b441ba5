# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables; inner shells expand their own
# Each trouble is caused for real, and the tool must name it first. Following its advice must end it.
# guests: 6.12-v2 6.1-v1 6.1-v2 6.1-hybrid

# shellcheck source=tests/plans/lib.sh
. tests/plans/lib.sh
# shellcheck source=tests/tool/explain.sh
. tests/tool/explain.sh

test_a_healthy_container_full_of_cache_gets_no_warning() {
  local file=/run/disk/$SUBTREE
  cg_create pod/app
  cg_memory pod 64
  cg_quota pod 2000
  cg_write pod pids.max 100 pids.max 100
  start_vm pod/app
  ask_vm 10
  "$OSLIMITS" explain --check --pid "$VM_PID"
  dd if=/dev/zero of="$file" bs=1M count=80 oflag=direct status=none
  cg_run pod/app cat "$file" >/dev/null
  expect_contains 'the explanation' "$("$OSLIMITS" explain --pid "$VM_PID")" 'note: the limit is nearly all cache'
  "$OSLIMITS" explain --check --pid "$VM_PID"
  rm "$file"
}

test_throttling_is_warned_of_only_while_it_lasts() {
  cg_create pod/app
  cg_quota pod 50
  cg_exec pod/app sh -c 'while :; do :; done' &
  await_first cpu_throttled@pod --pid $!
  kill -STOP $!
  await_first '' --pid $!
  expect_contains 'the tree' "$("$OSLIMITS" explain --pid $!)" 'of all its periods and 0% now'
}

test_a_kill_is_watched_and_then_explained_without_a_pid() {
  local status=0 deadline=$((SECONDS + 120)) log=/run/$SUBTREE.log
  cg_create small
  cg_memory small 48
  start_vm small
  ask_vm
  timeout 300 "$OSLIMITS" watch -n 1000 --pid "$VM_PID" >"$log" &
  until [[ -s $log ]] || ((SECONDS > deadline)); do sleep 0.1; done
  echo 100 >&"${SERVER[1]}"
  wait $!
  expect_contains 'the watch' "$(<"$log")" 'the kernel killed 1 process for lack of memory'
  expect_contains 'its last line' "$(tail -n 1 "$log")" "process $VM_PID is gone"
  await_first oom_kill@small --cgroup "$(cg_dir memory small)"
  "$OSLIMITS" explain --check --cgroup "/$SUBTREE/small" >/dev/null || status=$?
  expect_equal 'the exit status' $status 3
}

# Only v2 has this limit.
if [[ $CGROUP == v2 ]]; then
  test_a_process_frozen_by_an_ancestors_memory_high() {
    cg_create pod/app
    cg_memory pod/app 512
    cg_quota pod/app 100
    echo 24M >"$(cg_dir memory pod)/memory.high"
    cg_exec pod/app "$VM" --serve <<<100 &
    await_first memory_high@pod --pid $!
  }
fi

test_tmpfs_that_fills_the_limit() {
  local file=/dev/shm/$SUBTREE
  cg_create app
  cg_memory app 64
  cg_run app dd if=/dev/zero of="$file" bs=1M count=59 status=none
  await_first memory_nearly_full@app --cgroup "/$SUBTREE/app"
  expect_advice 'MiB of shared memory and tmpfs'
  expect_advice 'delete files from tmpfs'
  rm "$file"
  await_first '' --cgroup "/$SUBTREE/app"
}

# On v1 a parent does not count kills, and there are no figures of waits.
if [[ $CGROUP == v2 ]]; then
  test_a_restart_after_a_kill() {
    local pod=kubepods/pod1 name
    cg_create $pod/old $pod/new
    for name in $pod $pod/old $pod/new; do cg_memory "$name" 48; done
    expect_killed $pod/old "$VM" --serve <<<64
    rmdir "$(cg_dir memory $pod/old)"
    start_vm $pod/new
    ask_vm
    await_first oom_kill@pod1 --pid "$VM_PID"
    expect_advice 'Raise the memory limit'
    for name in $pod $pod/new; do cg_memory "$name" 96; done
    ask_vm 64
  }

  test_a_starved_weight() {
    cg_create app hog
    cg_cpuset app 1 && cg_cpuset hog 1
    echo 1 >"$(cg_dir cpu app)/cpu.weight"
    cg_exec app sh -c 'while :; do :; done' &
    cg_exec hog sh -c 'while :; do :; done' &
    await_first cpu_starved@app --cgroup "/$SUBTREE/app"
    expect_advice 'Raise its cpu.weight'
    echo 1000 >"$(cg_dir cpu app)/cpu.weight"
    await_first '' --cgroup "/$SUBTREE/app"
  }

  test_a_healthy_container_with_more_threads_than_cpus_gets_no_warning() {
    local deadline=$((SECONDS + 120))
    cg_create app
    cg_cpuset app 1
    for _ in 1 2 3 4; do cg_exec app sh -c 'while :; do :; done' & done
    until "$OSLIMITS" explain --json --pid $! | jq -e '.pressure.cpu.some.average_10 > 50' >/dev/null; do
      ((SECONDS < deadline)) || fail 'its tasks never queue'
    done
    expect_contains 'the explanation' "$("$OSLIMITS" explain --pid $!)" $'No warnings.\n\nnote: some tasks queued'
  }

  test_swapping() {
    add_swap 256
    cg_create app
    cg_memory app 48
    cg_exec app dd if=/dev/zero of=/dev/null bs=96M &
    await_first swapping@app --pid $!
    expect_advice 'Raise the memory limit'
    cg_memory app 160
    await_first '' --pid $!
  }
fi

test_an_ancestors_task_limit() {
  cg_create pod/app
  cg_write pod pids.max 3 pids.max 3
  cg_write pod/app pids.max 50 pids.max 50
  for _ in 1 2 3; do cg_exec pod/app sleep 1000 & done
  await_first task_limit@pod --pid $!
  kill $!
  await_first '' --cgroup "/$SUBTREE/pod/app"
}

test_a_sibling_that_takes_the_headroom() {
  local file=/dev/shm/$SUBTREE
  cg_create pod/app pod/sibling
  cg_memory pod 64
  start_vm pod/app
  ask_vm
  cg_exec pod/sibling sleep 1000 &
  cg_run pod/sibling dd if=/dev/zero of="$file" bs=1M count=56 status=none
  await_first sibling@pod --pid "$VM_PID"
  expect_advice 'a sibling is using the headroom'
  rm "$file"
}

test_a_full_host_and_a_kill_by_it() {
  cg_create app
  cg_memory app 1024
  start_vm app
  ask_vm
  fill_host
  await_first host_full@ --pid "$VM_PID"
  # Its limit has room for this, and the host has not.
  local greedy=(choom -n 1000 -- dd if=/dev/zero of=/dev/null bs=800M count=1 status=none)
  expect_killed app "${greedy[@]}"
  await_first oom_kill@app --pid "$VM_PID"
  expect_advice 'the host ran out'
  empty_host
  cg_run app "${greedy[@]}"
}

# The kill does not depend on the kind of cgroup, and a JVM is slow here.
if [[ $CGROUP == v2 ]]; then
  test_a_full_heap_is_killed_when_warned_of_and_survives_the_advice() { expect_advice_holds 25 Serial 160; }
fi
