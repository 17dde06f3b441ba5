# shellcheck shell=bash
# For the suites that run real JVMs.

# expect_advice_holds JDK COLLECTOR MIB: in a cgroup of that size, with a heap as large and as advised.
expect_advice_holds() {
  local pod=pod-$1-$2 status=0 plan advised
  local program=("-XX:+Use$2GC" -cp target/tests/plans FillHeap)
  cg_create "$pod"
  cg_memory "$pod" "$3"
  plan=$("$OSLIMITS" ergonomics --json --jdk "$1" --cgroup "/$SUBTREE/$pod" -- "-Xmx$3m" "${program[@]}")
  expect_contains 'the warnings' "$(jq -c .warnings <<<"$plan")" total_exceeds_limit
  advised=$(($(jq .advised_max_heap <<<"$plan") / MIB))
  expect_equal "JDK $1 with $2 under -Xmx${advised}m" \
    "$(cg_run "$pod" "target/fetched/jdk$1/bin/java" "-Xmx${advised}m" "${program[@]}" | tail -n 1)" survived
  cg_run "$pod" "target/fetched/jdk$1/bin/java" "-Xmx$3m" "${program[@]}" || status=$?
  expect_equal "the status of JDK $1 with $2 under -Xmx$3m" $status 137
  note "JDK $1, $2, $3 MiB: killed under -Xmx$3m, survives under -Xmx${advised}m"
}
