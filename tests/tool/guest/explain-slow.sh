# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables; inner shells expand their own
# As in the suite 'explain', for the rarer troubles.

# shellcheck source=tests/tool/explain.sh
. tests/tool/explain.sh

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

# Takes that many MiB. After a line it gives them back, and after another it writes them again.
GIVES_BACK='import mmap, sys
size = int(sys.argv[1]) << 20
block = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
def write():
    for at in range(0, size, 4096): block[at] = 1
for step in write, lambda: block.madvise(mmap.MADV_FREE), write, sys.exit:
    input(); step(); print(flush=True)'

test_memory_that_was_given_back_is_no_trouble_until_it_is_written_again() {
  step() { echo >&"${SERVER[1]}" && read -r -t 120 <&"${SERVER[0]}"; }
  /usr/bin/python3 -c 'import mmap'
  cg_create app
  cg_memory app 256
  start_vm app /usr/bin/python3 -c "$GIVES_BACK" 236
  step
  await_first memory_nearly_full@app --pid "$VM_PID"
  expect_advice 'have the program use less'
  step
  await_first '' --pid "$VM_PID"
  expect_contains 'the explanation' "$("$OSLIMITS" explain --pid "$VM_PID")" 'given back with MADV_FREE'
  step
  await_first memory_nearly_full@app --pid "$VM_PID"
}

# ZGC commits its heap at the start, and maps only what it touches.
test_a_heap_of_zgc_is_not_taken_for_files() {
  local touches
  start_jvm() {
    start_vm app target/fetched/jdk25/bin/java -XX:+UseZGC "-Xms$1m" "-Xmx$1m" "$touches" -cp target/tests/plans FillHeap wait
    read -r -t 300 <&"${SERVER[0]}"
  }
  stop_jvm() { kill -KILL "$VM_PID" && ! wait "$VM_PID"; }
  cg_create app
  cg_memory app 512
  target/fetched/jdk25/bin/java -XX:+UseZGC -Xmx32m -cp target/tests/plans FillHeap wait </dev/null
  for touches in -XX:{+,-}AlwaysPreTouch; do
    start_jvm 448
    await_first memory_nearly_full@app --pid "$VM_PID"
    expect_advice "lower the JVM's heap, which ZGC keeps in shared memory"
    await_first memory_nearly_full@app --cgroup "/$SUBTREE/app"
    expect_advice "lower the JVM's heap"
    local advised
    advised=$(($("$OSLIMITS" ergonomics --json --pid "$VM_PID" | jq .advised_max_heap) / MIB))
    stop_jvm
    start_jvm "$advised"
    await_first '' --pid "$VM_PID"
    stop_jvm
  done
}

if [[ $CGROUP == v2 ]]; then
  # Newer kernels count these refusals only in the hidden cgroup.
  test_a_task_limit_that_a_namespace_hides() {
    cg_create pod/app
    cg_write pod pids.max 3 pids.max 3
    cg_write pod/app pids.max 50 pids.max 50
    cg_run pod/app perl -e 'fork // exit 0 or sleep(1), exit for 1..5; exit 1'
    local explanation
    sleep 2
    explanation=$(cg_run pod/app "${IN_NAMESPACE[@]}" "$OSLIMITS" explain)
    [[ $explanation != *'the pids.max of'* ]] || fail "$explanation"
    [[ $KERNEL != 6.1 ]] || expect_contains 'the explanation' "$explanation" 'a pids.max that is hidden from here'
  }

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
    local note='a cgroup namespace hides the levels above'
    cg_create task/app
    cg_memory task 48
    expect_contains 'the explanation' "$(cg_run task/app "${IN_NAMESPACE[@]}" "$OSLIMITS" explain)" "$note"
    [[ $(OSLIMITS_MEMORY_LIMIT=48m cg_run task/app "${IN_NAMESPACE[@]}" "$OSLIMITS" explain) != *"$note"* ]]
    [[ $("$OSLIMITS" explain) != *"$note"* ]]
    expect_killed task/app "$VM" --serve <<<64
    expect_contains 'the explanation inside' "$(cg_run task/app "${IN_NAMESPACE[@]}" "$OSLIMITS" explain)" 'an ancestor that is hidden'
    await_first oom_kill@app --cgroup "/$SUBTREE/task/app"
    expect_advice "Raise the memory limit"
    expect_advice "/task ran out"
  }
fi

if [[ $KERNEL == 6.12 ]]; then
  # The tool subtracts the counts of two files, and here it is often throttled between reading them.
  test_a_containers_own_quota_is_never_taken_for_a_hidden_one() {
    local tools=() tool
    warnings() { cg_run task/app "${IN_NAMESPACE[@]}" "$OSLIMITS" explain --json | jq -r '.warnings[].name'; }
    cg_create task/app
    cg_quota task 500
    cg_exec task/app sh -c 'while :; do :; done' &
    expect_contains 'the warnings' "$(warnings && warnings)" hidden_cpu_quota
    cg_quota task 8000
    cg_quota task/app 500
    for tool in 1 2 3; do
      for _ in {1..30}; do warnings; done >"/run/$SUBTREE.warnings$tool" &
      tools+=($!)
    done
    wait "${tools[@]}"
    expect_equal 'the warnings of a quota' \
      "$(grep -hE 'hidden_cpu_quota|cpu_throttled' "/run/$SUBTREE".warnings? | uniq -c | xargs)" '90 cpu_throttled'
  }
fi
