# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# Plans in real cgroups.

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
