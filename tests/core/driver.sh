# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# For the suites that give orders to tests/support/programs/driver.c.

DRIVER=$PWD/target/tests/support/driver

# expect_after ORDER MIB CPUS
expect_after() {
  local physical count
  sleep 0.05
  echo "$1" >&"${SERVER[1]}"
  read -r -t 120 physical _ count <&"${SERVER[0]}"
  expect_equal "the answers after '$1'" "$((physical / MIB)) $count" "$2 $3"
}

# Lets the library see the process stay, so that its next look for a move is about a second away.
settle() {
  sleep 1
  echo query >&"${SERVER[1]}"
  read -r -t 120 <&"${SERVER[0]}"
}

# start_driver [WRAPPER...]: in the cgroup 'first', with 512 MiB and 2 CPUs. 'second' has 300 MiB.
# shellcheck disable=SC2120  # some suites pass one
start_driver() {
  cg_create first second
  cg_memory first 512 && cg_quota first 2000
  cg_memory second 300
  start_vm first "$@" "$DRIVER"
  expect_after query 512 2
}
