# shellcheck shell=bash disable=SC2154  # lib.sh sets the variables
# What the QuickJS suites share. The scripts are in programs/, and run in pod/vm.

QJS=$PWD/target/examples/qjs
STOCK=$PWD/target/examples/stock/qjs

# limited MIB: makes the cgroups pod/vm and pod/sibling, whose limit is their parent's. The programs
# are read first, as 9p's page cache is not what these tests are about.
limited() {
  cat "$QJS" "$STOCK" tests/quickjs/programs/* >/dev/null
  cg_create pod/vm pod/sibling
  cg_memory pod "$1"
}

# run_js PROGRAM SCRIPT ARGUMENT...: a hang ends with status 124.
run_js() { cg_run pod/vm timeout 300 "$1" "tests/quickjs/programs/$2" "${@:3}"; }

# expect_output PROGRAM OUTPUT SCRIPT ARGUMENT...
expect_output() {
  local output
  output=$(run_js "$1" "${@:3}") || fail "$1 ${*:3} ended with $?: $output"
  expect_equal "the output of $1 ${*:3}" "$output" "$2"
}

# expect_stock_killed SCRIPT ARGUMENT...
expect_stock_killed() {
  local status=0
  run_js "$STOCK" "$@" || status=$?
  expect_equal "the control's status in $*" $status 137
}

# expect_only_ours OUTPUT SCRIPT ARGUMENT...
expect_only_ours() {
  expect_output "$QJS" "$@"
  expect_stock_killed "${@:2}"
}

# expect_both OUTPUT SCRIPT ARGUMENT...
expect_both() {
  expect_output "$STOCK" "$@"
  expect_output "$QJS" "$@"
}

# expect_leaks_caught LEAST_MIB KIND...: one process must catch them all, each with that much resident.
expect_leaks_caught() {
  local output sizes index kind kinds=("${@:2}")
  output=$(run_js "$QJS" leak.js "${kinds[@]}") || fail "leak.js ${kinds[*]} ended with $?: $output"
  read -ra sizes <<<"$output"
  for index in "${!kinds[@]}"; do
    expect_between "the MiB at the leak of ${kinds[index]}" "${sizes[index]}" "$1" 1000
  done
  note "${kinds[*]}: $output MiB"
  for kind in $(printf '%s\n' "${kinds[@]}" | sort -u); do expect_stock_killed leak.js "$kind"; done
}
