# shellcheck shell=bash disable=SC2034,SC2154  # lib.sh sets variables, and the suites use these
# For the suites of OpenJDK 17 on oslimits.

PORT=$PWD/target/examples/jdk
STOCK=$PWD/target/examples/jdk-stock
CLASSES=$PWD/target/tests/hotspot
pods=0

# ask [LINE]: sets $answer to what the probe prints.
# shellcheck disable=SC2120  # the suites pass it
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

# for_each_collector FUNCTION [ARGUMENT...]: makes a test of it for each, which comes first among the arguments.
for_each_collector() {
  local collector name
  for collector in Serial Parallel G1; do
    name="test_$1 ${*:2} ${collector,,}"
    eval "$(tr -s ' :' _ <<<"$name")() { $1 $collector ${*:2}; }"
  done
}

# run_java MIB OPTION...: the port, in a new cgroup of that size. Sets $outcome to its words, and
# 'killed' or its status if it failed, and $millis to how long it took.
run_java() {
  local pod=pod$((++pods)) started=${EPOCHREALTIME/./} status=0
  cg_create $pod && cg_memory $pod "$1"
  outcome=$(cg_run $pod "$PORT/bin/java" -Xmx2g -cp "$CLASSES/ours" "${@:2}" 2>&1) || status=$?
  millis=$(((${EPOCHREALTIME/./} - started) / 1000))
  case $status in
    0) ;;
    137) outcome+=${outcome:+ }killed ;;
    *) outcome+=" status $status" ;;
  esac
  outcome=${outcome//$'\n'/ }
}

# catches COLLECTOR MIB LEAK: and then finishes work that fits, where the control is killed.
catches() {
  run_java "$2" "-XX:+Use$1GC" Workloads "$3" "steady:$(($2 / 3))"
  expect_equal 'the outcome' "$outcome" 'caught finished'
  run_java "$2" "-XX:+Use$1GC" -XX:-UseHeapGuard Workloads "$3"
  expect_equal "the control's outcome" "$outcome" killed
}

# does_no_harm MIB OPTION...: if the control finishes, so does the guarded JVM. Sets $control to its outcome.
does_no_harm() {
  local control_millis
  run_java "$1" -XX:-UseHeapGuard "${@:2}"
  control=$outcome control_millis=$millis
  run_java "$@"
  if [[ $control == finished ]]; then
    expect_equal "the outcome of '$*'" "$outcome" finished
    note "$1 MiB, ${*: -1}: $((100 * millis / control_millis))% of the control's $((control_millis / 1000)) s"
  else
    [[ $outcome != *killed ]] || fail "'$*' was killed"
    note "$1 MiB, ${*: -1}: ${outcome:0:60}; the control: ${control:0:60}"
  fi
}
