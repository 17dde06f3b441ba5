# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# OpenJDK 17 on oslimits, with Debian's beside it. `make test-example-hotspot` builds what it needs.

PORT=$PWD/target/examples/jdk
STOCK=$PWD/target/examples/jdk-stock
CLASSES=$PWD/target/hotspot-tests

# ask [LINE]: sets $answer to what the probe prints.
ask() {
  local line
  [[ $# == 0 ]] || echo "$1" >&"${SERVER[1]}"
  answer=
  while read -r -t 900 line <&"${SERVER[0]}"; do
    [[ $line != end ]] || return 0
    answer+=${answer:+$'\n'}$line
  done
  fail "the JVM died or hung at '${1:-its start}': $answer"
}

# start_probe NAME COMMAND...: the command ends in `java` and its options.
start_probe() {
  start_vm "$@" -jar "$CLASSES/probe.jar"
  ask
  expect_equal 'what the JVM said at its start' "$answer" ready
}

stop_probe() {
  kill "$VM_PID"
  wait "$VM_PID" || true
}

# expect_match WHAT TEXT PATTERN
expect_match() { [[ $2 =~ $3 ]] || fail "$1 does not match '$3': $2"; }

# expect_near WHAT BYTES EXPECTED: usage moves a little between two readings.
expect_near() { expect_between "$1" "$2" $(($3 - 12 * MIB)) $(($3 + 12 * MIB)); }

# expect_story NAME MIB CPUS [OPTION]: the probe and the three queries in that cgroup agree on these.
# Sets $info to what jcmd says.
expect_story() {
  local physical available count total free bean_count runtime_count
  info=$("$STOCK/bin/jcmd" -J-Xshare:auto -J-XX:TieredStopAtLevel=1 -J-Dsun.tools.attach.attachTimeout=120000 "$VM_PID" VM.info)
  read -r physical available count < <(OSLIMITS_OPTIONS=${4:-} cg_run "$1" "$OSLIMITS" show --json |
    jq -r '[.physical_memory, .available_memory, .processor_count] | join(" ")')
  expect_equal 'the queries' "$((physical / MIB)) $count" "$2 $3"

  ask report
  read -r total free bean_count runtime_count <<<"$answer"
  expect_equal "the MXBean's total" "$total" "$physical"
  expect_near "the MXBean's free memory" "$free" "$available"
  expect_equal "the MXBean's and Runtime's counts" "$bean_count $runtime_count" "$3 $3"
  note "port:  $3 CPUs, $2 MiB, $((free / MIB)) free"

  expect_match VM.info "$info" "physical $((physical / 1024))k\(([0-9]+)k free\)"
  # jcmd has ended since, and the host's figure counts it.
  [[ ${4:-} == -XX:-UseContainerSupport ]] || expect_near "VM.info's free memory" $((BASH_REMATCH[1] * 1024)) "$available"
  ask settings
  if [[ ${4:-} == -XX:-UseContainerSupport ]]; then
    expect_contains VM.info "$info" 'container information not found'
    expect_contains 'the settings' "$answer" 'No metrics available'
  else
    expect_contains VM.info "$info" "memory_limit_in_bytes: $(($2 * 1024)) k"
    expect_match VM.info "$info" $'\n'"active_processor_count: (.* by -XX:ActiveProcessorCount )?$3"$'\n'
    expect_contains 'the settings' "$answer" "Effective CPU Count: $3"$'\n'
    expect_contains 'the settings' "$answer" "Memory Limit: $2.00M"
  fi
}

# expect_default_heap MIB: a quarter of that, rounded up to the collector's alignment.
expect_default_heap() {
  expect_match VM.info "$info" 'Heap Max Capacity: ([0-9]+)([MG])'
  [[ ${BASH_REMATCH[2]} == M ]] || BASH_REMATCH[1]=$((BASH_REMATCH[1] * 1024))
  expect_between 'the default heap in MiB' "${BASH_REMATCH[1]}" $(($1 / 4)) $(($1 / 4 + 2))
}

# note_stock: sets $stock to its CPUs and MiB.
note_stock() {
  local total free count
  sleep 0.05
  ask report
  read -r total free count _ <<<"$answer"
  stock="$count $((total / MIB))"
  note "stock: $count CPUs, $((total / MIB)) MiB, $((free / MIB)) free"
}

limited_leaf() {
  cg_create leaf
  cg_memory leaf 512 && cg_quota leaf 1500
}

# story_at_start MIB CPUS OPTION [LAUNCHER...]: in a limited leaf, where the stock JVM is right too.
story_at_start() {
  limited_leaf
  start_probe leaf "${@:4}" "$STOCK/bin/java" ${3:+"$3"}
  note_stock && stop_probe
  expect_equal 'the stock JVM' "$stock" "$2 $1"
  start_probe leaf "${@:4}" "$PORT/bin/java" ${3:+"$3"}
  expect_story leaf "$1" "$2" "$3"
  expect_default_heap "$1"
}

test_one_story_in_a_leaf_whatever_our_variables_say() {
  # The probe's first line would be a warning about the bad one.
  story_at_start 512 2 '' bash -c 'OSLIMITS_MEMORY_LIMIT=100m OSLIMITS_OPTIONS=-XX:ActiveProcessorCount=x exec "$@" 2>&1' -
}

test_one_story_in_a_namespace() {
  local remount='umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup'
  # shellcheck disable=SC2016  # the inner shell expands it
  [[ $CGROUP == v2 ]] || remount='for name in memory cpu,cpuacct cpuset pids blkio; do
    umount /sys/fs/cgroup/$name && mount -t cgroup -o $name none /sys/fs/cgroup/$name || exit; done'
  story_at_start 512 2 '' unshare -Cm sh -c "$remount"' && exec "$@"' -
}

test_one_story_with_a_given_count() {
  story_at_start 512 5 -XX:ActiveProcessorCount=5
  expect_contains VM.info "$info" 'active_processor_count: 2, but overridden by -XX:ActiveProcessorCount 5'
}

test_one_story_without_container_support() {
  story_at_start $((HOST_MEMORY / MIB)) "$HOST_CPUS" -XX:-UseContainerSupport
}

# life JDK CHECK: a JVM under a parent's limits gets a sibling, is resized and is moved.
life() {
  local file=/dev/shm/$SUBTREE
  cg_memory pod 800 && cg_quota pod 2000
  start_probe pod/app "$1/bin/java"
  $2 pod/app 800 2
  cg_run pod/sibling fallocate -l 400M "$file"
  $2 pod/app 800 2
  rm "$file"
  cg_memory pod 600 && cg_quota pod 1000
  $2 pod/app 600 1
  cg_move other "$VM_PID"
  $2 other 300 2
  stop_probe
}

test_one_story_under_a_parent_with_a_sibling_a_resize_and_a_move() {
  cg_create pod/app pod/sibling other
  cg_memory other 300 && cg_quota other 1500
  life "$STOCK" note_stock
  life "$PORT" expect_story
  expect_default_heap 800
}

# expect_killed JDK OPTION...
expect_killed() {
  local status=0
  cg_run pod/app "$1/bin/java" -Xmx2g -cp "$CLASSES/ours" "${@:2}" || status=$?
  expect_equal 'the status without the guard' "$status" 137
}

# expect_half WHAT ROOM MIB...: each of two rounds used at least half of the room.
expect_half() {
  expect_equal 'the number of errors caught' $(($# - 2)) 2
  expect_between "the first round's MiB" "$3" $(($2 / 2)) "$2"
  expect_between "the second round's MiB" "$4" $(($2 / 2)) "$2"
  note "$1: $3 and $4 of $2 MiB"
}

# no_kill COLLECTOR ARRAY_BYTES
no_kill() {
  local output rounds
  cg_create pod/app && cg_memory pod/app 256
  output=$(cg_run pod/app "$PORT/bin/java" -Xmx2g "-XX:+Use$1GC" -cp "$CLASSES/ours" Fill "$2") ||
    fail "java ended with $?: $output"
  mapfile -t rounds < <(sed -n 's/^caught OutOfMemoryError after \([0-9]*\) MiB$/\1/p' <<<"$output")
  expect_half "$1, arrays of $2 bytes" 256 "${rounds[@]}"
  expect_killed "$STOCK" "-XX:+Use$1GC" Fill "$2"
}

test_no_kill_serial_small() { no_kill Serial 1024; }
test_no_kill_serial_large() { no_kill Serial $((8 * MIB)); }
test_no_kill_g1_small() { no_kill G1 1024; }
test_no_kill_g1_large() { no_kill G1 $((8 * MIB)); }

test_the_flag_turns_the_guard_off() {
  cg_create pod/app && cg_memory pod/app 256
  expect_killed "$PORT" -XX:-UseHeapGuard Fill $((8 * MIB))
}

# fill_twice WHAT ROOM THREADS
fill_twice() {
  local first
  ask "fill 4096 $3" && first=$answer
  ask "fill 4096 $3"
  expect_half "$1" "$2" "$first" "$answer"
}

# The heap is committed already, and untouched, when the limit falls below it.
lowered() {
  cg_create pod/app && cg_memory pod 1024
  start_probe pod/app "$PORT/bin/java" -Xms700m -Xmx2g "-XX:+Use$1GC"
  cg_memory pod 256
  fill_twice "$1" 256 1
}

test_no_kill_after_the_limit_is_lowered_serial() { lowered Serial; }
test_no_kill_after_the_limit_is_lowered_g1() { lowered G1; }

# A sibling has 128 MiB of shared memory, and page cache has the rest.
crowded() {
  cg_create pod/app pod/sibling && cg_memory pod 384
  cg_run pod/sibling fallocate -l 128M "/dev/shm/$SUBTREE"
  start_probe pod/app "$PORT/bin/java" -Xmx2g "-XX:+Use$1GC"
  truncate -s 400M "/run/disk/$SUBTREE"
  cg_run pod/sibling cat "/run/disk/$SUBTREE" >/dev/null
  fill_twice "$1" 256 32
  rm "/dev/shm/$SUBTREE" "/run/disk/$SUBTREE"
}

test_no_kill_with_32_threads_and_a_sibling_serial() { crowded Serial; }
test_no_kill_with_32_threads_and_a_sibling_g1() { crowded G1; }

# among_dentries COLLECTOR [OPTION]: the heap gets its share only if their 64 MiB are reclaimed.
among_dentries() {
  cg_create pod/app && cg_memory pod 160
  cg_run pod/app target/probes/guard_litter names "/run/disk/$SUBTREE" 150000
  start_probe pod/app "$PORT/bin/java" -Xmx2g "-XX:+Use$1GC" "${@:2}"
  fill_twice "$*" 160 32
}

test_no_kill_among_dentries_serial() { among_dentries Serial; }
test_no_kill_among_dentries_g1() { among_dentries G1; }
test_no_kill_among_dentries_with_the_heap_committed() { among_dentries G1 -Xms100m; }

if [[ $CGROUP == v2 ]]; then
  test_no_stall_under_memory_high() {
    cg_create pod/app && echo 256M >"$(cg_dir memory pod)/memory.high"
    start_probe pod/app "$PORT/bin/java" -Xmx2g -XX:+UseSerialGC
    fill_twice Serial 256 1
  }
fi

# theirs NAME ARGUMENT...: runs one of OpenJDK's test programs, as jtreg would.
theirs() {
  cg_run "$1" "$PORT/bin/java" "-Xbootclasspath/a:$CLASSES/theirs" -XX:+UnlockDiagnosticVMOptions -XX:+WhiteBoxAPI \
    --add-exports java.base/jdk.internal.platform=ALL-UNNAMED "-Dtest.jdk=$PORT" -cp "$CLASSES/theirs" "${@:2}" 2>&1
}

test_openjdks_plain_read() {
  local output
  limited_leaf
  output=$(theirs leaf PlainRead) || fail "$output"
  expect_contains PlainRead "$output" 'Inside a cgroup, testing'
}

test_openjdks_cgroup_metrics() {
  local output
  limited_leaf
  cg_cpuset leaf 0-1
  output=$(theirs leaf TestCgroupMetrics -incontainer) || fail "$output"
  # It also passes, without the first of these lines, if there are no metrics at all.
  expect_match TestCgroupMetrics "$output" 'inContainer = true.*TEST PASSED'
}

# with_engine TEST: one that would need Docker. Debian's JDK runs it, and it starts the port.
with_engine() {
  local output engine=$PWD/tests/hotspot/engine
  cd "$(mktemp -d)" && mkdir empty && cp "$CLASSES/whitebox.jar" .
  output=$(JDK=$PORT "$STOCK/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xbootclasspath/a:whitebox.jar \
    -XX:+UnlockDiagnosticVMOptions -XX:+WhiteBoxAPI --add-exports=java.base/jdk.internal.{misc,platform}=ALL-UNNAMED \
    "-Djdk.test.container.command=$engine" "-Dtest.jdk=$PORT" -Djdk.test.docker.jdk=empty \
    "-Dtest.classes=$CLASSES/theirs" -cp "$CLASSES/theirs" "$1" 2>&1) || fail "$(tail -n 150 <<<"$output")"
  expect_contains "$1" "$output" "$engine run"
}

test_openjdks_cpu_awareness() { with_engine TestCPUAwareness; }
test_openjdks_cpu_sets() { with_engine TestCPUSets; }
test_openjdks_memory_awareness() { with_engine TestMemoryAwareness; }
test_openjdks_misc() { with_engine TestMisc; }
test_openjdks_pids() { with_engine TestPids; }
if [[ $CGROUP == v2 ]]; then
  test_openjdks_container_info() { with_engine TestContainerInfo; }
else
  test_openjdks_swappiness() { with_engine TestMemoryWithCgroupV1; }
fi
