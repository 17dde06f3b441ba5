# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# Plans beside five real JDKs in real cgroups.

# shellcheck source=tests/plans/lib.sh
. tests/plans/lib.sh

# expect_plan_of_running JDK NAME [WRAPPER...]: the heap and the threads follow what the JVM sees of each limit.
expect_plan_of_running() {
  local type name sign value theirs=()
  start_server cg_exec "$2" "${@:3}" "target/fetched/jdk$1/bin/java" -Xint -XX:+UseParallelGC -XX:+PrintFlagsFinal \
    -cp target/tests/plans FillHeap wait
  while read -r -t 300 type name sign value _ <&"${SERVER[0]}" && [[ $type != waiting ]]; do
    [[ $name != @(MaxHeapSize|ParallelGCThreads) || $sign != *= ]] || theirs+=("$value")
  done
  local plan misses=true
  plan=$("$OSLIMITS" ergonomics --json --pid "$VM_PID")
  kill -KILL "$VM_PID"
  wait "$VM_PID" || true
  [[ ${theirs[*]} != '132120576 1' ]] || misses=false
  expect_equal "the plan for JDK $1 in $2" \
    "$(jq -r '[.jdk, .max_heap, .parallel_gc_threads, .warnings[0] == "cgroup_not_seen"] | join(" ")' <<<"$plan")" \
    "$1 ${theirs[*]} $misses"
}

test_what_each_jdk_sees_of_its_own_limits_and_its_parents() {
  local jdk name
  cg_create own parent/child parent/looser
  cg_memory parent/looser 600
  for name in own parent; do
    cg_memory "$name" 400
    cg_quota "$name" 1000
  done
  for jdk in 8 11 17 21 25; do
    expect_plan_of_running "$jdk" own
    expect_plan_of_running "$jdk" parent/child
    expect_plan_of_running "$jdk" parent/looser
  done
  expect_plan_of_running 17 parent/child "$OSLIMITS" run
}

# The kernel's own file lists all controllers here, so a copy stands in for it.
if [[ $CGROUP == v2 ]]; then
  test_what_each_jdk_sees_where_proc_cgroups_omits_a_controller() {
    local jdk omitted
    trap 'end_jobs; umount /proc/cgroups' EXIT
    cg_create own
    cg_memory own 400
    cg_quota own 1000
    cat /proc/cgroups >/run/all-controllers
    touch /run/controllers && mount --bind /run/controllers /proc/cgroups
    for omitted in cpuset memory; do
      grep -v "^$omitted" /run/all-controllers >/run/controllers
      for jdk in 8 11 17 21 25; do expect_plan_of_running "$jdk" own; done
    done
  }
fi

# The kill does not depend on the kernel or the kind of cgroup.
if [[ $KERNEL == 6.12 ]]; then
  test_advice_in_512_mib() { expect_advice_holds 25 Serial 512; }
  test_advice_for_g1() { expect_advice_holds 21 G1 256; }
  test_advice_for_parallel() { expect_advice_holds 11 Parallel 256; }
  test_advice_for_shenandoah() { expect_advice_holds 17 Shenandoah 256; }
  test_advice_for_zgc() { expect_advice_holds 25 Z 256; }
  test_advice_for_jdk_8() { expect_advice_holds 8 G1 256; }
fi
