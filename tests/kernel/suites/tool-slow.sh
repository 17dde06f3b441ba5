# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables; inner shells expand their own
# As in the suite 'tool', for the rarer troubles.

# shellcheck source=tests/kernel/explain.sh
. tests/kernel/explain.sh

test_a_pool_of_huge_pages() {
  trap 'end_jobs; empty_host' EXIT
  cg_create app
  echo $((HOST_MEMORY * 6 / 10 / (2 * MIB))) >/proc/sys/vm/nr_hugepages
  await_first huge_page_pool@ --cgroup "/$SUBTREE/app"
  empty_host
  await_first '' --cgroup "/$SUBTREE/app"
}

test_strict_overcommit() {
  trap 'echo 0 >/proc/sys/vm/overcommit_memory; echo 50 >/proc/sys/vm/overcommit_ratio' EXIT
  local allocate=(dd if=/dev/null of=/dev/null "bs=$((HOST_MEMORY / 3))" status=none)
  cg_create app
  echo 25 >/proc/sys/vm/overcommit_ratio
  echo 2 >/proc/sys/vm/overcommit_memory
  await_first strict_overcommit@ --cgroup "/$SUBTREE/app"
  if "${allocate[@]}"; then fail 'a third of the memory could be allocated'; fi
  echo 100 >/proc/sys/vm/overcommit_ratio
  "${allocate[@]}"
  await_first '' --cgroup "/$SUBTREE/app"
}

if [[ $CGROUP == v2 ]]; then
  test_a_wait_for_io() {
    local file=/run/disk/$SUBTREE device
    device=$(</sys/block/vda/dev)
    dd if=/dev/zero of="$file" bs=1M count=1 oflag=direct status=none
    cg_create app
    echo "$device rbps=262144" >"$(cg_dir io app)/io.max"
    cg_exec app sh -c 'while dd if="$0" of=/dev/null bs=1M iflag=direct status=none; do sleep 0.2; done' "$file" &
    await_first io_wait@app --pid $!
    expect_advice 'Raise the io.max'
    echo "$device rbps=max" >"$(cg_dir io app)/io.max"
    await_first '' --pid $!
    rm "$file"
  }

  test_a_limit_that_a_namespace_hides() {
    local inside=(unshare --mount --cgroup sh -c
      'umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && exec "$@"' -)
    local note='a cgroup namespace hides the levels above'
    cg_create task/app
    cg_memory task 48
    expect_contains 'the explanation' "$(cg_run task/app "${inside[@]}" "$OSLIMITS" explain)" "$note"
    [[ $(OSLIMITS_MEMORY_LIMIT=48m cg_run task/app "${inside[@]}" "$OSLIMITS" explain) != *"$note"* ]]
    [[ $("$OSLIMITS" explain) != *"$note"* ]]
    expect_killed task/app "$VM" --serve <<<64
    expect_contains 'the explanation inside' "$(cg_run task/app "${inside[@]}" "$OSLIMITS" explain)" 'an ancestor that is hidden'
    await_first oom_kill@app --cgroup "/$SUBTREE/task/app"
    expect_advice "Raise the memory limit"
    expect_advice "/task ran out"
  }
fi
