# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# Ergonomics and the heap guard in real cgroups.

LUA_VM=$PWD/target/examples/lua-vm
FILL=$PWD/examples/lua/fill.lua

# The CPU limit in thousandths and the memory limit in MiB, then what the plan must be.
PODS='none 2048 2 G1 512 2 1 2
500 512 1 Serial 128 0 0 2
1000 1024 1 Serial 256 0 0 2
1000 2048 1 Serial 512 0 0 2
1500 2048 2 G1 512 2 1 2
2000 1024 2 Serial 256 0 0 2
2000 1700 2 Serial 426 0 0 2
2000 1800 2 G1 450 2 1 2
2000 4096 2 G1 1024 2 1 2'

# plan NAME [ARGUMENT...]
plan() {
  cg_run "$1" "$OSLIMITS" ergonomics --json "${@:2}" | jq -r '[.processor_count, .gc,
    .max_heap / 1048576, .parallel_gc_threads, .conc_gc_threads, .compiler_threads] | join(" ")'
}

test_the_pod_table() {
  local quota memory expected pod
  while read -r quota memory expected; do
    pod=pod-$quota-$memory
    cg_create "$pod"
    cg_memory "$pod" "$memory"
    if [[ $quota == none ]]; then cg_cpuset "$pod" 0-1; else cg_quota "$pod" "$quota"; fi
    # A request for a quarter of a CPU.
    cg_write "$pod" cpu.shares 256 cpu.weight 10
    expect_equal "the plan for $pod" "$(plan "$pod")" "$expected"
  done <<<"$PODS"
}

test_policies_tell_a_limit_from_the_host() {
  cg_create free limited
  cg_memory limited 2048
  expect_equal embedded "$(plan free --policy embedded)" '8 G1 256 8 2 4'
  expect_equal embedded "$(plan limited --policy embedded)" '8 G1 512 8 2 4'
  expect_equal container "$(plan free --policy container)" "$(plan free)"
  expect_equal container "$(plan limited --policy container)" '8 G1 1536 8 2 4'
}

# limited MIB: makes the cgroup vm, whose limit is its parent's. The files are read first, as 9p's
# page cache is not what these tests are about.
limited() {
  cat "$LUA_VM" "$FILL" >/dev/null
  cg_create pod/vm pod/sibling
  cg_memory pod "$1"
}

# expect_recovery KIND MIB: each of two rounds must first use 85% of that much.
expect_recovery() {
  local output kibibytes shares=()
  output=$(cg_run pod/vm "$LUA_VM" "$FILL" "$1" 2) || fail "lua-vm ended with $?: $output"
  expect_contains 'the output' "$output" 'recovered: allocated'
  while read -r kibibytes; do
    shares+=($((kibibytes * 100 / ($2 * 1024))))
    expect_between 'the percentage used' "${shares[-1]}" 85 100
  done < <(sed -n "s/.*caught 'not enough memory'.* \([0-9]*\) KiB resident/\1/p" <<<"$output")
  expect_equal 'the number of errors caught' "${#shares[@]}" 2
  note "$1 in $2 MiB: ${shares[*]/%/%}"
}

# expect_plain_lua_killed KIND
expect_plain_lua_killed() {
  local status=0
  cg_run pod/vm lua5.4 "$FILL" "$1" || status=$?
  expect_equal "plain Lua's status" "$status" 137
}

# recovers_where_plain_lua_dies MIB
recovers_where_plain_lua_dies() {
  local kind
  limited "$1"
  for kind in strings tables; do
    expect_recovery "$kind" "$1"
    expect_plain_lua_killed "$kind"
  done
}

test_the_guard_in_96_mib() { recovers_where_plain_lua_dies 96; }
test_the_guard_in_256_mib() { recovers_where_plain_lua_dies 256; }

# recovers_in_page_cache MIB KIND
recovers_in_page_cache() {
  local file=/run/disk/$SUBTREE size=$(($1 * 9 / 10)) kind=active cached
  [[ $KERNEL == 6.1 ]] || kind='(in)?active'
  limited "$1"
  dd if=/dev/zero of="$file" bs=1M count="$size" oflag=direct status=none
  cg_run pod/vm cat "$file" "$file" "$file" >/dev/null
  cached=$(awk "/^${kind}_file / { sum += \$2 } END { print int(sum / $MIB) }" \
    "$(cg_dir memory pod/vm)/memory.stat")
  expect_between "the $kind page cache in MiB" "$cached" $(($1 * 8 / 10)) "$1"
  expect_recovery "$2" "$1"
  rm "$file"
}

test_the_guard_in_96_mib_of_page_cache_with_strings() { recovers_in_page_cache 96 strings; }
test_the_guard_in_96_mib_of_page_cache_with_tables() { recovers_in_page_cache 96 tables; }
test_the_guard_in_256_mib_of_page_cache_with_strings() { recovers_in_page_cache 256 strings; }
test_the_guard_in_256_mib_of_page_cache_with_tables() { recovers_in_page_cache 256 tables; }

test_the_guard_counts_a_siblings_shared_memory() {
  local file=/dev/shm/$SUBTREE
  limited 196
  cg_run pod/sibling dd if=/dev/zero of="$file" bs=1M count=100 status=none
  expect_recovery strings 96
  rm "$file"
}
