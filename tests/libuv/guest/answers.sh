# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# libuv on oslimits, and Node on it. The controls are libuv 1.52, and the 1.50 that the port is made from.

cg_create pod/app
LIBUVS=(examples/libuv fetched/libuv-1.52 examples/libuv-stock)
ALL=$HOST_CPUS
# What the controls say where they see a quota of 2 CPUs only on v2.
if [[ $CGROUP == v2 ]]; then TWO_ON_V2=2; else TWO_ON_V2=$ALL; fi

# ask [STEP...]: runs tests/libuv/programs/answers.c in pod/app with each libuv.
ask() {
  local name
  answers=()
  for name in "${LIBUVS[@]}"; do
    answers+=(" $(LD_LIBRARY_PATH=target/$name/lib cg_run pod/app target/tests/libuv/answers "$@")")
  done
}

# expect ANSWER PORT [1.52 STOCK]: each is a value or LEAST-MOST. If only PORT is given, all three must agree.
expect() {
  local index actual wanted=("$2" "${3:-$2}" "${4:-$2}")
  for index in 0 1 2; do
    read -r actual _ <<<"${answers[index]#* "$1"=}"
    if [[ ${wanted[index]} == *-* ]]; then
      expect_between "${LIBUVS[index]}'s $1" "$actual" "${wanted[index]%-*}" "${wanted[index]#*-}"
    else
      expect_equal "${LIBUVS[index]}'s $1" "$actual" "${wanted[index]}"
    fi
  done
}

# What the host has available now, give or take what the kernel moves meanwhile.
host_range() {
  local mib=$(($(host_available_memory) / MIB))
  echo "$((mib - 128))-$((mib + 128))"
}

test_the_port_exports_only_what_libuv_does() {
  exports() { nm -Dj --defined-only "target/examples/$1/lib/libuv.so.1"; }
  expect_contains 'the exports' "$(exports libuv)" uv_get_constrained_memory
  diff <(exports libuv-stock) <(exports libuv)
}

test_no_limit() {
  ask
  expect constrained none
  expect available "$(host_range)"
  expect parallelism "$ALL"
}

test_its_own_memory_limit() {
  cg_memory pod/app 300
  ask
  expect constrained 300
  expect available 280-299
  expect total $((HOST_MEMORY / MIB))
  expect free "$(host_range)"
}

test_a_parents_memory_limit_that_a_sibling_shares() {
  cg_create pod/sibling
  cg_memory pod 300 && cg_memory pod/app 400
  cg_run pod/sibling fallocate -l 50M "/dev/shm/$SUBTREE"
  ask
  rm "/dev/shm/$SUBTREE"
  expect constrained 300 400 400
  expect available 230-249 380-399 380-399
}

if [[ $CGROUP == v2 ]]; then
  test_memory_high() {
    cg_memory pod/app 300
    echo 200M >"$(cg_dir memory pod/app)/memory.high"
    ask
    expect constrained 200
    expect available 180-199
    echo 100M >"$(cg_dir memory pod)/memory.high"
    ask
    expect constrained 100 200 200
    expect available 80-99 180-199 180-199
  }
fi

test_ulimit() {
  cg_memory pod/app 300
  ulimit -v $((400 << 10)); ask; expect constrained 300
  ulimit -v $((250 << 10)); ask; expect constrained 250 250 300
  ulimit -d $((200 << 10)); ask; expect constrained 200 200 300
}

# The first steps get the code translated, so that the last comes well within a cache's lifetime.
test_an_rlimit_that_was_just_set() {
  ask as=500 as=400 as=300; expect constrained 300 300 none
  ask data=500 data=400 data=300; expect constrained 300 300 none
}

test_the_calling_threads_mask_that_was_just_set() {
  cg_quota pod/app 2000
  ask cpus=3 cpus=2 cpus=1; expect parallelism 1
  ask thread cpus=2 cpus=1; expect parallelism 1
  ask cpus=1 thread cpus=2; expect parallelism 2
}

test_a_quota_is_rounded_down() {
  cg_quota pod/app 2900
  ask; expect parallelism 2 "$TWO_ON_V2" "$TWO_ON_V2"
  cg_quota pod/app 500
  ask
  if [[ $CGROUP == v2 ]]; then expect parallelism 1; else expect parallelism 1 "$ALL" "$ALL"; fi
}

test_a_parents_quota() {
  cg_quota pod 2000
  ask; expect parallelism 2 "$TWO_ON_V2" "$ALL"
  # 1.52 takes the topmost quota, not the tightest.
  cg_quota pod/app 1000
  ask
  if [[ $CGROUP == v2 ]]; then expect parallelism 1 2 1; else expect parallelism 1 "$ALL" "$ALL"; fi
}

test_the_override() {
  cg_quota pod/app 2000
  OSLIMITS_OPTIONS=-XX:ActiveProcessorCount=13 ask cpus=1
  expect parallelism 13 1 1
}

# run_node LIBUV: Node's RPATH would win over LD_LIBRARY_PATH. A pool size of 0 means "as libuv says".
run_node() {
  cg_run pod/app env LD_PRELOAD="target/examples/$1/lib/libuv.so.1" \
    target/fetched/node20/bin/node --v8-pool-size=0 tests/libuv/programs/node.js
}

test_node_sizes_itself_by_a_parents_limits() {
  local port stock
  cg_memory pod 600 && cg_quota pod 2000
  read -ra port <<<"$(run_node libuv)"
  read -ra stock <<<"$(run_node libuv-stock)"
  note "heap in MiB, parallelism and threads: ${port[*]}; on the stock libuv: ${stock[*]}"
  # V8 gives the old generation half of the memory.
  expect_between 'the heap' "${port[0]}" 300 350
  expect_between "the control's heap" "${stock[0]}" 600 $((HOST_MEMORY / MIB))
  expect_equal 'the parallelism' "${port[1]} ${stock[1]}" "2 $ALL"
  expect_equal 'the threads saved' $((stock[2] - port[2])) $((ALL - 2))
}
