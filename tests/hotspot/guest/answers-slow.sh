# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# OpenJDK 17 on oslimits, with Debian's beside it.

# shellcheck source=tests/hotspot/lib.sh
. tests/hotspot/lib.sh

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
  move_vm other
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

# Only the figures of memory and swap have another meaning on v1.
test_openjdks_memory_awareness() { with_engine TestMemoryAwareness; }
if [[ $CGROUP == v2 ]]; then
  test_openjdks_cpu_awareness() { with_engine TestCPUAwareness; }
  test_openjdks_cpu_sets() { with_engine TestCPUSets; }
  test_openjdks_misc() { with_engine TestMisc; }
  test_openjdks_pids() { with_engine TestPids; }
  test_openjdks_container_info() { with_engine TestContainerInfo; }
else
  test_openjdks_swappiness() { with_engine TestMemoryWithCgroupV1; }
fi
