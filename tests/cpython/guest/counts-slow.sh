# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# CPython on oslimits. The control is the same build without the edits.
# guests: 6.12-v2

cg_create pod/app
ALL=$HOST_CPUS

# python BUILD ARGUMENT...
python() { cg_run pod/app "target/examples/$1/bin/python3" "${@:2}"; }

# expect PORT STOCK [FUNCTION]: what tests/cpython/programs/counts.py prints.
expect() {
  expect_equal "the port's answer" "$(python python tests/cpython/programs/counts.py "${@:3}")" "$1"
  expect_equal "the control's answer" "$(python python-stock tests/cpython/programs/counts.py "${@:3}")" "$2"
}

test_a_quota_is_rounded_up() {
  expect "$ALL $ALL" "$ALL $ALL"
  cg_quota pod/app 2100; expect "$ALL 3" "$ALL $ALL"
  cg_quota pod/app 500; expect "$ALL 1" "$ALL $ALL"
  cg_quota pod/app 99000; expect "$ALL $ALL" "$ALL $ALL"
}

test_the_default_pools_follow_a_parents_quota() {
  cg_quota pod 2000
  expect '2 2 6' "$ALL $ALL $((ALL + 4))" pools
}

test_the_calling_threads_mask_that_was_just_set() {
  cg_quota pod/app 2000
  expect '2 1 2' "3 1 $ALL" masks
}

test_the_overrides() {
  cg_quota pod/app 2000
  PYTHON_CPU_COUNT=11 expect '11 11' '11 11'
  export OSLIMITS_ACTIVE_PROCESSOR_COUNT=13
  expect "$ALL 13" "$ALL $ALL"
  PYTHON_CPU_COUNT=11 expect '11 11' '11 11'
  expect_equal '-X cpu_count' "$(python python -X cpu_count=12 tests/cpython/programs/counts.py)" '12 12'
}

# expect_failures BUILD FAILURES ARGUMENT...: runs CPython's own tests. Emulation is too slow for the
# timers' tests, and the root's overlay gives a file two inode numbers.
expect_failures() {
  local log
  log=$(python "$1" -m test -v "${@:3}" --ignore TimerfdTests --tempdir /run/disk 2>&1) || true
  expect_contains "$1's log" "$log" 'Total tests: run='
  note "$1 ${*:3}: $(grep 'Total tests' <<<"$log")"
  expect_equal "what fails in $1" "$(sed -nE 's/^(FAIL|ERROR): ([^ ]*).*/\2/p' <<<"$log")" "$2"
}

# One test takes a CPU out of the mask, and expects the count to fall by one. A count that follows the
# quota cannot, if the quota is the tighter of the two.
test_its_own_tests_under_a_quota() {
  ip link set lo up
  mkdir -p /dev/pts && mount -t devpts devpts /dev/pts
  cg_quota pod/app $((ALL * 1000 - 500))
  expect_failures python '' test_os --match CPUCountTests
  cg_quota pod/app 2000
  expect_failures python test_process_cpu_count_affinity test_os test_posix
  expect_failures python-stock '' test_os --match CPUCountTests
}
