# shellcheck shell=bash disable=SC2154,SC2016  # lib.sh sets the variables, and awk expands its own
# A process that is confined to one of two NUMA nodes.
# machine: --cpus 2 --memory 2048 --nodes 2

. tests/core/driver.sh

# node_memory NODE: in bytes.
node_memory() { echo $(($(awk '/MemTotal/ {print $4}' "/sys/devices/system/node/node$1/meminfo") * 1024)); }

# expect_node NODE
expect_node() {
  ask_vm
  expect_equal 'physical memory' "$physical" "$(node_memory "$1")"
  expect_between 'available memory' "$available" $((physical / 2)) "$physical"
}

test_a_cpuset_of_one_node() {
  cg_create app
  start_vm app
  expect_vm host "$HOST_CPUS"
  cg_write app cpuset.mems 1 cpuset.mems 1
  # Longer than the nodes are taken to stay as they are.
  sleep 1
  expect_node 1
  cg_memory app 256
  expect_vm 256 "$HOST_CPUS"
}

test_a_policy_that_only_prefers_a_node() {
  cg_create app
  start_vm app numactl --preferred=1 "$VM" --serve
  expect_vm host "$HOST_CPUS"
}

test_a_policy_of_one_node_that_the_program_sets_later() {
  cg_create app
  start_vm app "$DRIVER"
  expect_after query $((HOST_MEMORY / MIB)) "$HOST_CPUS"
  expect_after 'bind 1' $((HOST_MEMORY / MIB)) "$HOST_CPUS"
  expect_after refresh $(($(node_memory 1) / MIB)) "$HOST_CPUS"
}

test_a_process_bound_to_a_node_can_use_what_is_available_and_little_more() {
  cg_create app
  start_vm app numactl --membind=1 "$VM" --serve
  expect_node 1
  local room=$((available / MIB))
  note "$room of the node's $((physical / MIB)) MiB available"
  ask_vm $((room - 8))
  expect_between 'what is available then' "$available" 0 $((24 * MIB))
  ! ask_vm $((physical / MIB / 8)) || fail 'it lives on past the end of its node'
}

test_the_preload_and_the_guard_go_by_the_node() {
  local pages kibibytes
  pages=$(LD_PRELOAD=$PWD/target/release/liboslimits_preload.so numactl --membind=0 getconf _PHYS_PAGES)
  expect_equal "the preload's memory" $((pages * 4096)) "$(node_memory 0)"
  kibibytes=$(LD_PRELOAD=$PWD/target/release/liboslimits_preload.so numactl --membind=1 \
    awk '/MemTotal/ {printf "%d ", $4}' /sys/devices/system/node/node{0,1}/meminfo)
  expect_equal "the preload's nodes" "$kibibytes" "0 $(($(node_memory 1) / 1024)) "
  kibibytes=$(numactl --membind=1 target/tests/heap-guard/fill) || fail "fill ended with $?"
  note "the guard let it fill $((kibibytes / 1024)) of $(($(node_memory 1) / MIB)) MiB"
  expect_between 'the percentage used' $((kibibytes * 1024 * 100 / $(node_memory 1))) 70 100
}
